package slackfake

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Slack's limits, in characters and in counts.
const (
	longestSection  = 3000
	longestField    = 2000
	longestValue    = 2000
	longestLabel    = 75
	longestTitle    = 24
	longestMetadata = 3000
	mostFields      = 10
	mostInMessage   = 50
	mostInModal     = 100
)

var (
	linkMarkup = regexp.MustCompile(`<(https?://[^|<>]+)\|([^<>]*)>`)
	escapes    = strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "")
)

// Surface is what a person sees of a message or a modal.
type Surface struct {
	// Text has a line for each text object.
	Text    string
	Links   []string
	Buttons []Button

	// inputs maps the block id of each input to its action id.
	inputs   map[string]string
	problems []error
}

// Button is a button of a message.
type Button struct {
	ActionID, Value string
}

// Shows reports whether the text is in what a person reads, or in a link.
func (s Surface) Shows(text string) bool {
	return strings.Contains(s.Text, text) || slices.ContainsFunc(s.Links, func(link string) bool { return strings.Contains(link, text) })
}

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
}

type element struct {
	Type     string      `json:"type"`
	ActionID string      `json:"action_id"`
	Text     *textObject `json:"text"`
	Value    string      `json:"value"`
	URL      string      `json:"url"`
	Options  []element   `json:"options"`
}

type block struct {
	Type     string        `json:"type"`
	BlockID  string        `json:"block_id"`
	Text     *textObject   `json:"text"`
	Fields   []*textObject `json:"fields"`
	Elements []element     `json:"elements"`
	Label    *textObject   `json:"label"`
	Element  element       `json:"element"`
}

func readMessage(fallback string, blocks jsontext.Value) (Surface, error) {
	var s Surface
	s.text(&textObject{Type: "plain_text", Text: fallback}, longestSection)
	s.blocks(blocks, mostInMessage)
	return s, errors.Join(s.problems...)
}

func (s *Surface) check(ok bool, format string, args ...any) {
	if !ok {
		s.problems = append(s.problems, fmt.Errorf(format, args...))
	}
}

func (s *Surface) blocks(raw jsontext.Value, most int) {
	var blocks []block
	s.check(json.Unmarshal(raw, &blocks) == nil && len(blocks) > 0 && len(blocks) <= most, "want 1 to %d blocks, not %d", most, len(blocks))
	s.inputs = map[string]string{}
	for _, b := range blocks {
		switch b.Type {
		case "section":
			s.check((b.Text != nil || len(b.Fields) > 0) && len(b.Fields) <= mostFields, "a section needs text, or 1 to %d fields", mostFields)
			if b.Text != nil {
				s.text(b.Text, longestSection)
			}
			for _, field := range b.Fields {
				s.text(field, longestField)
			}
		case "actions":
			s.buttons(b.Elements)
		case "input":
			s.text(b.Label, longestField)
			s.inputs[b.BlockID] = b.Element.ActionID
			for _, option := range b.Element.Options {
				s.text(option.Text, longestLabel)
			}
		default:
			s.check(b.Type == "divider", "the block type %q is not known", b.Type)
		}
	}
}

func (s *Surface) buttons(elements []element) {
	s.check(len(elements) > 0, "an actions block is empty")
	for _, e := range elements {
		s.check(e.Type == "button" && e.ActionID != "" && length(e.Value) <= longestValue, "a button is not valid")
		s.text(e.Text, longestLabel)
		if s.Buttons = append(s.Buttons, Button{e.ActionID, e.Value}); e.URL != "" {
			s.Links = append(s.Links, e.URL)
		}
	}
}

// text is stricter than Slack in one way: markup other than a link, such as a mention, is refused.
func (s *Surface) text(t *textObject, longest int) {
	if t == nil {
		s.check(false, "a text object is missing")
		return
	}
	s.check(t.Text != "" && length(t.Text) <= longest, "want 1 to %d characters, not %d", longest, length(t.Text))
	s.check(t.Type == "plain_text" || t.Type == "mrkdwn" && t.Verbatim, "text must be plain_text, or verbatim mrkdwn")
	shown := t.Text
	if t.Type == "mrkdwn" {
		for _, link := range linkMarkup.FindAllStringSubmatch(shown, -1) {
			s.Links = append(s.Links, html.UnescapeString(link[1]))
		}
		shown = linkMarkup.ReplaceAllString(shown, "$2")
	}
	s.check(!strings.ContainsAny(escapes.Replace(shown), "&<>"), "%q is not escaped", shown)
	s.Text += html.UnescapeString(shown) + "\n"
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }
