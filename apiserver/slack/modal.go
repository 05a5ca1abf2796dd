package slack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/slack-go/slack"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/store"
)

// The ids of the inputs, for both the block and its element.
const (
	decisionInput = "decision"
	noteInput     = "note"
)

const (
	// previewBlocks is as much as anybody reads in a modal. Slack allows 100 blocks in all.
	previewBlocks = 10

	// longestNote, in characters of up to four bytes, fits what a gate takes.
	longestNote = 1000
)

func modalOf(blocks ...slack.Block) *slack.ModalViewRequest {
	return &slack.ModalViewRequest{
		Type: slack.VTModal, Title: slackapp.Plain("Holdpoint"), Close: slackapp.Plain("Close"), Blocks: slack.Blocks{BlockSet: blocks},
	}
}

func saying(text string) *slack.ModalViewRequest { return modalOf(slackapp.Section(text)) }

func toPortal(v *gate.View) slack.Block {
	return slack.NewSectionBlock(slackapp.Link("Open in Holdpoint", v.URL), nil, nil)
}

// reviewModal shows the redacted preview, and asks for a decision only if all of the preview fits.
func reviewModal(v *gate.View, ticket string) (*slack.ModalViewRequest, error) {
	preview := v.Preview.Clone()
	if err := preview.Indent(jsontext.WithIndent("  ")); err != nil {
		return nil, fmt.Errorf("the preview of %s is not JSON", v.ID)
	}
	arguments := slackapp.Sections(string(preview))
	if len(arguments) > previewBlocks {
		return modalOf(slackapp.Section("This call's arguments are too long to show here. Decide it in the portal."), toPortal(v)), nil
	}
	blocks := []slack.Block{slackapp.Section(fmt.Sprintf("%s wants to call %s for %s.", v.Agent, v.Tool, v.Requester))}
	if why := cmp.Or(v.Prompt, v.Message); why != "" {
		blocks = append(blocks, slackapp.Section(why))
	}
	blocks = append(append(blocks, slack.NewDividerBlock()), arguments...)
	for _, remark := range []struct {
		words string
		paths []string
	}{
		{"Hidden", v.Hidden},
		{"Cut short, and whole in the portal", v.Cut},
		{"With invisible characters", v.Invisible},
		{"Set by a rule", v.Changed},
		{"Edited by an approver", v.Edited},
	} {
		if len(remark.paths) > 0 {
			blocks = append(blocks, slackapp.Section(remark.words+": "+strings.Join(remark.paths, ", ")))
		}
	}
	note := slack.NewPlainTextInputBlockElement(nil, noteInput).WithMultiline(true).WithMaxLength(longestNote)
	modal := modalOf(append(blocks, toPortal(v), slack.NewDividerBlock(),
		slack.NewInputBlock(decisionInput, slackapp.Plain("Decision"), nil, slack.NewRadioButtonsBlockElement(decisionInput,
			slack.NewOptionBlockObject(gate.Approve, slackapp.Plain("Approve"), nil),
			slack.NewOptionBlockObject(gate.Deny, slackapp.Plain("Deny"), nil))),
		slack.NewInputBlock(noteInput, slackapp.Plain("Note for the agent"), nil, note).WithOptional(true),
	)...)
	modal.Submit, modal.PrivateMetadata = slackapp.Plain("Confirm"), ticket
	return modal, nil
}

func decidedModal(v *gate.View) *slack.ModalViewRequest {
	var text string
	switch v.Status {
	case store.GateApproved:
		text = "You approved the call."
	case store.GateDenied:
		text = "You denied the call. It will not run."
	default:
		text = fmt.Sprintf("Your approval is recorded. The call has %d of the %d that it needs.", v.Approvals, v.Quorum)
	}
	return modalOf(slackapp.Section(text), toPortal(v))
}
