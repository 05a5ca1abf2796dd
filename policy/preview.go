package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// HiddenMark stands in a preview for a value that looks like a credential.
const HiddenMark = "[hidden]"

const (
	previewCharacters = 500
	previewItems      = 50

	// previewWindow is how much of a long string is searched for credentials before it is cut.
	previewWindow = 32 << 10
)

// Shown is what an approver sees of the arguments. Its lists hold paths.
type Shown struct {
	// JSON has the arguments' own key order and digits.
	JSON jsontext.Value `json:"json"`

	// Hidden values were replaced, wholly or in part, by [HiddenMark].
	Hidden []string `json:"hidden,omitempty"`

	// Cut values are strings of over 500 characters and lists of over 50 items.
	Cut []string `json:"cut,omitempty"`

	// Invisible values or keys hold characters that would not show, each now written as ⟨U+202E⟩.
	Invisible []string `json:"invisible,omitempty"`
}

// Preview hides credentials, by key and by look, cuts long values and makes invisible characters visible.
func Preview(arguments jsontext.Value) (Shown, error) { return preview(arguments, true) }

// PreviewUncut is [Preview] with nothing cut.
func PreviewUncut(arguments jsontext.Value) (Shown, error) { return preview(arguments, false) }

type previewer struct {
	Shown

	cut bool
}

func preview(arguments jsontext.Value, cut bool) (Shown, error) {
	root, err := parseObject(arguments)
	if err != nil {
		return Shown{}, unreadable("arguments", err)
	}
	p := previewer{cut: cut}
	p.value(&root, nil)
	p.JSON, p.Invisible = root.json(), slices.Compact(p.Invisible)
	return p.Shown, nil
}

func (p *previewer) member(n *node, at path) {
	if SecretName(n.key) {
		p.hide(n, at)
	} else {
		p.value(n, at)
	}
}

func (p *previewer) hide(n *node, at path) {
	*n = stringNode(n.key, HiddenMark)
	p.Hidden = append(p.Hidden, clip(at.String(), maxQuoted))
}

func (p *previewer) value(n *node, at path) {
	switch n.kind {
	case kindString:
		p.text(n, at)
	case kindArray:
		n.raw = ""
		items, more := n.kids, len(n.kids)-previewItems
		if p.cut && more > 0 {
			items = items[:previewItems]
			n.kids = append(items, stringNode("", "… "+count(more, "more item"))) //nolint:gocritic // It replaces the rest.
			p.Cut = append(p.Cut, clip(at.String(), maxQuoted))
		}
		for i := range items {
			p.value(&n.kids[i], append(at, strconv.Itoa(i)))
		}
	case kindObject:
		n.raw = ""
		// Headers and environments often come as {"name": "Authorization", "value": "…"}.
		pair := slices.ContainsFunc([]*node{n.get("name"), n.get("key")}, func(name *node) bool {
			return name != nil && name.kind == kindString && SecretName(name.text())
		})
		for i := range n.kids {
			kid := &n.kids[i]
			shown := reveal(kid.key)
			here := append(at, clip(shown, maxQuoted)) //nolint:gocritic // The path is a stack.
			if shown != kid.key {
				p.Invisible = append(p.Invisible, clip(here.String(), maxQuoted))
			}
			if pair && kid.key == "value" {
				p.hide(kid, here)
			} else {
				p.member(kid, here)
			}
			kid.key = shown
		}
	}
}

func (p *previewer) text(n *node, at path) {
	whole := n.text()
	window := whole
	if p.cut {
		window = prefix(whole, previewWindow)
	}
	note := func(list *[]string) { *list = append(*list, clip(at.String(), maxQuoted)) }
	text := hideSecrets(window)
	if text != window {
		note(&p.Hidden)
	}
	var rest string
	if p.cut && (len(window) < len(whole) || utf8.RuneCountInString(text) > previewCharacters) {
		characters := []rune(text)
		text = string(characters[:min(len(characters), previewCharacters)])
		rest = fmt.Sprintf("… (%d characters in all)", utf8.RuneCountInString(whole))
		note(&p.Cut)
	}
	shown := reveal(text)
	if shown != text {
		note(&p.Invisible)
	}
	*n = stringNode(n.key, shown+rest)
}

// reveal spells out characters that take no room or pass for a space. It also spells out its own bracket,
// so that two different texts never look the same.
func reveal(text string) string {
	if !strings.ContainsFunc(text, invisible) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if invisible(r) {
			fmt.Fprintf(&out, "⟨U+%04X⟩", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func invisible(r rune) bool {
	const brailleBlank = '\u2800'
	if r <= unicode.MaxASCII {
		return !unicode.IsPrint(r) && r != '\n' && r != '\t'
	}
	return !unicode.IsPrint(r) || r == '⟨' || r == brailleBlank ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

var secretWords = []string{
	"password", "passwd", "passphrase", "secret", "token", "apikey", "auth", "credential", "bearer", "cookie",
	"session", "jwt", "privatekey", "accesskey", "signingkey", "encryptionkey",
}

// squash keeps a name's letters and digits, folded, so that api_key, API-Key and apiKey are one.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return foldRune(r)
		}
		return -1
	}, name)
}

// SecretName reports whether a field of that name usually holds a credential.
func SecretName(key string) bool {
	key = squash(key)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(key, word) })
}

// secretLooks find credentials inside text; the first group, if any, stays. None takes in spaces or shell syntax
// freely, so an agent cannot hide a command from the approver by dressing it as a credential.
var secretLooks = []*regexp.Regexp{
	regexp.MustCompile(`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)` +
		`(?:(?:\s|\\[rn])*(?:(?:Proc-Type|DEK-Info): [\w,-]+|[A-Za-z0-9+/=]{16,}))*` +
		`(?:(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]+)?(?:\s|\\[rn])*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----)?`),
	regexp.MustCompile("(://[^\\s/:@?#]*:)[^\\s/?#\\\\\"'`;|<>()]+(@)"),
	regexp.MustCompile(`(?i)(\b(?:bearer|authorization: ?(?:basic|token)) +)[\w.~+/=-]{8,}`),
	regexp.MustCompile(`(?i)((?:password|passwd|secret|token|(?:api|access|private)[_-]?key)(?:=["']?|["']\s*[:=]\s*["']))[\w.~+/=%!@#*^-]+`),
	regexp.MustCompile(`\b(?:eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|xox[a-z]-[\w-]{10,}|` +
		`(?:gh[pousr]|github_pat|npm|hf|whsec|[sr]k_live|[sr]k_test|hp[a-z]{0,3})_[\w-]{16,}|(?:sk|glpat|xapp)-[\w-]{16,})`),
	regexp.MustCompile(`(hooks\.slack\.com/services/)[\w/]+`),
}

func hideSecrets(text string) string {
	if len(text) < len("token=x") {
		return text
	}
	for _, look := range secretLooks {
		text = look.ReplaceAllString(text, "${1}"+HiddenMark+"${2}")
	}
	return text
}
