package slackapp

import (
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"
)

// longestText fits both a section's text and one of its fields, with room for an ellipsis.
const longestText = 1999

// Plain returns text that Slack neither formats, links nor reads mentions in, cut to fit.
func Plain(text string) *slack.TextBlockObject {
	parts := pieces(text)
	if len(parts) > 1 {
		parts[0] += "…"
	}
	return plain(parts[0])
}

// Section is a block of Plain text.
func Section(text string) slack.Block { return slack.NewSectionBlock(Plain(text), nil, nil) }

// Sections returns as many blocks as it takes to show all of the text.
func Sections(text string) (blocks []slack.Block) {
	for _, piece := range pieces(text) {
		blocks = append(blocks, slack.NewSectionBlock(plain(piece), nil, nil))
	}
	return blocks
}

// Link returns a link. Both its label and its address must be Holdpoint's own.
func Link(label, url string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.MarkdownType, Text: "<" + slackutilsx.EscapeMessage(url) + "|" + label + ">", Verbatim: true}
}

func plain(escaped string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: escaped, Emoji: new(false)}
}

// pieces escapes text and splits it, never inside an escape. It counts in UTF-16, the larger reading of Slack's limits.
func pieces(text string) (all []string) {
	var piece strings.Builder
	length := 0
	for _, r := range text {
		escaped := slackutilsx.EscapeMessage(string(r))
		size := len(utf16.Encode([]rune(escaped)))
		if length+size > longestText {
			all, length = append(all, piece.String()), 0
			piece.Reset()
		}
		piece.WriteString(escaped)
		length += size
	}
	return append(all, piece.String())
}
