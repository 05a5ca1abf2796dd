package notify

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	// listedInDigest is how many gates a digest for people names. A webhook gets them all.
	listedInDigest = 10

	longestName    = 120
	longestMessage = 1000
)

// note is one message: of one gate, a digest of several, or, with none, a test.
type note struct {
	id, workspace, inboxURL string
	at                      time.Time
	items                   []item
}

type item struct {
	*notice.Gate
	Occasion store.Occasion `json:"occasion"`
}

// wording is a note for people, as plain text on single lines. Each medium escapes it in its own way.
type wording struct {
	Title, Text string
	Facts       []fact
	Listed      []link
	Open        link
}

type fact struct{ Label, Value string }

type link struct{ Text, URL string }

func (n *note) wording() *wording {
	inbox := link{"Open Approvals", n.inboxURL}
	switch len(n.items) {
	case 0:
		return &wording{Title: "A test from Holdpoint", Text: "Notes about waiting calls will arrive here.", Open: inbox}
	case 1:
		return n.items[0].wording()
	}
	w := &wording{Title: fmt.Sprintf("%d calls are waiting in Holdpoint", len(n.items)), Open: inbox}
	for _, it := range n.items[:min(len(n.items), listedInDigest)] {
		w.Listed = append(w.Listed, link{it.title(), it.URL})
	}
	if len(n.items) > listedInDigest {
		w.Text = fmt.Sprintf("These are the first %d.", listedInDigest)
	}
	return w
}

func (it item) wording() *wording {
	w := &wording{Title: it.title(), Text: line(it.Message, longestMessage), Open: link{"Open in Holdpoint", it.URL}}
	facts := []fact{{"Asked for", it.Requester}, {"Server", it.Server}, {"Held by", it.Rule}}
	if it.Workspace != store.DefaultWorkspace {
		facts = append(facts, fact{"Workspace", it.Workspace})
	}
	if it.Status == store.GatePending {
		facts = append(facts, fact{"Lapses", it.ExpiresAt.Format("2 Jan 15:04 UTC")})
	}
	for _, f := range facts {
		if f.Value != "" {
			w.Facts = append(w.Facts, fact{f.Label, line(f.Value, longestName)})
		}
	}
	return w
}

func (it item) title() string {
	agent, tool, by := line(it.Agent, longestName), line(it.Tool, longestName), line(it.DecidedBy, longestName)
	call := agent + "'s call to " + tool
	switch it.Status {
	case store.GateApproved:
		if it.Kind != store.GateApproval {
			return "Answered by " + by + ": " + call
		}
		return "Approved by " + by + ": " + call
	case store.GateDenied:
		return "Denied by " + by + ": " + call
	case store.GateExpired:
		return "Lapsed: " + call
	case store.GateCancelled:
		return "Withdrawn: " + call
	case store.GatePending:
	}
	lead := map[store.Occasion]string{store.OccasionReminder: "Reminder: ", store.OccasionEscalation: "Escalated: "}[it.Occasion]
	need := map[store.GateKind]string{store.GateApproval: "approval", store.GateAuth: "a credential", store.GateForm: "a form filled in"}[it.Kind]
	return lead + agent + " needs " + need + " for " + tool
}

// line makes text one line of at most limit characters, without those that are invisible or steer the display.
func line(text string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
