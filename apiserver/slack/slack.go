// Package slack takes the clicks on the Slack app's messages, over signed HTTP requests or Socket Mode.
//
// A click decides nothing. It opens a modal for that person alone, and only that modal's submission decides, through
// gate.Decide like any other answer. Each step maps the Slack user to a Holdpoint user afresh, and is taken only once.
package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// remembered covers the five minutes on either side of a request's timestamp in which its signature is good.
	remembered = 11 * time.Minute

	// Slack wants an acknowledgement within three seconds. A decision that takes longer than answerWithin
	// is acknowledged first and shown afterwards.
	answerWithin = 2 * time.Second
	workTimeout  = 20 * time.Second
)

var (
	errReplayed = fault.New(fault.Conflict, "replayed", "This request has been received before.")
	errStranger = fault.New(fault.Forbidden, "unknown_user",
		"Holdpoint cannot tell who you are. You must be a member of this Slack workspace, with a confirmed email address.")
	errNoUser = fault.New(fault.Forbidden, "unknown_user",
		"No user of this call's Holdpoint workspace has the email address of your Slack account. Ask an admin to add you.")
	errStaleModal = fault.New(fault.Invalid, "stale_modal", "This window is out of date. Close it and press Review again.")
)

// shown binds a modal to the person who saw it and to the revision that they saw.
type shown struct {
	GateID   string `json:"gate"`
	Revision int32  `json:"revision"`
	UserID   string `json:"user"`
}

var modals = store.Ticket[shown]{Name: "slack modal", Lifetime: time.Hour}

// Clicks handles one replica's interactions.
type Clicks struct {
	app    *slackapp.App
	gates  *gate.Service
	policy *snapshot.Cache
	store  *store.Store

	// working is read-locked by whatever goes on after its acknowledgement.
	working sync.RWMutex
}

// New returns a handler. Run must be running too.
func New(app *slackapp.App, gates *gate.Service, snapshots *snapshot.Cache, db *store.Store) *Clicks {
	return &Clicks{app: app, gates: gates, policy: snapshots, store: db}
}

// Run listens over Socket Mode, if the app has a token for that, until ctx ends. It then waits for work under way.
func (h *Clicks) Run(ctx context.Context) {
	if h.app.AppToken != "" {
		h.listen(ctx)
	}
	<-ctx.Done()
	h.working.Lock()
	defer h.working.Unlock()
}

// interact takes an interaction that is known to come from Slack, and returns its acknowledgement, which may be nil.
func (h *Clicks) interact(ctx context.Context, in *slack.InteractionCallback) (*slack.ViewSubmissionResponse, error) {
	actions := in.ActionCallback.BlockActions
	reviews := in.Type == slack.InteractionTypeBlockActions && len(actions) == 1 && actions[0].ActionID == slackapp.ActionReview
	if !reviews && in.Type != slack.InteractionTypeViewSubmission {
		return nil, nil //nolint:nilnil // A button that opens the portal needs only an empty acknowledgement.
	}
	if first, err := h.store.TakeRate(ctx, "slack "+in.TriggerID+" "+in.View.ID, 1, remembered); !first {
		return nil, cmp.Or(err, error(errReplayed))
	}
	if reviews {
		h.later(ctx, func(ctx context.Context) { h.open(ctx, in, actions[0].Value) })
		return nil, nil //nolint:nilnil // The modal is opened through the API.
	}
	answer, late := make(chan *slack.ModalViewRequest), make(chan struct{})
	h.later(ctx, func(ctx context.Context) {
		modal := orRefusal(h.decide(ctx, in))
		select {
		case answer <- modal:
		case <-late:
			time.Sleep(time.Second) // The acknowledgement must reach Slack first, or it would replace this.
			h.update(ctx, in.View.ID, modal)
		}
	})
	select {
	case modal := <-answer:
		return slack.NewUpdateViewSubmissionResponse(modal), nil
	case <-time.After(answerWithin):
		close(late)
		return slack.NewUpdateViewSubmissionResponse(saying("Recording your decision…")), nil
	}
}

func (h *Clicks) later(ctx context.Context, work func(context.Context)) {
	h.working.RLock()
	go func() {
		defer h.working.RUnlock()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workTimeout)
		defer cancel()
		work(ctx)
	}()
}

// open opens a modal before anything else, because a click's trigger lasts three seconds, and then fills it.
func (h *Clicks) open(ctx context.Context, in *slack.InteractionCallback, gateID string) {
	opened, err := h.app.API.OpenViewContext(ctx, in.TriggerID, *saying("Reading the call…"))
	if err != nil {
		slog.Warn("a Slack modal could not be opened", "error", netguard.Scrub(err))
		return
	}
	h.update(ctx, opened.ID, orRefusal(h.review(ctx, in, gateID)))
}

func (h *Clicks) update(ctx context.Context, viewID string, modal *slack.ModalViewRequest) {
	if _, err := h.app.API.UpdateViewContext(ctx, *modal, "", "", viewID); err != nil {
		// Slack's own explanation can quote the modal, and so the preview.
		slog.Warn("a Slack modal could not be updated", "code", slackapp.Code(err))
	}
}

func (h *Clicks) review(ctx context.Context, in *slack.InteractionCallback, gateID string) (*slack.ModalViewRequest, error) {
	person, err := h.person(ctx, in, gateID)
	if err != nil {
		return nil, err
	}
	view, err := h.gates.Gate(ctx, person, gateID)
	switch {
	case err != nil:
		return nil, h.refused(ctx, person, gateID, err)
	case view.Status != store.GatePending:
		return nil, gate.ErrGateEnded
	case !view.CanDecide:
		return nil, h.refused(ctx, person, gateID, fault.New(fault.Forbidden, "cannot_decide", "%s", view.WhyNot))
	}
	ticket, err := modals.Seal(h.store, shown{view.ID, view.Revision, in.User.ID})
	if err != nil {
		return nil, err
	}
	return reviewModal(view, ticket)
}

func (h *Clicks) decide(ctx context.Context, in *slack.InteractionCallback) (*slack.ModalViewRequest, error) {
	saw := modals.Open(h.store, in.View.PrivateMetadata)
	if saw == nil || saw.UserID != in.User.ID || in.View.State == nil {
		return nil, errStaleModal
	}
	person, err := h.person(ctx, in, saw.GateID)
	if err != nil {
		return nil, err
	}
	values := in.View.State.Values
	answer := &gate.Answer{
		Decision: values[decisionInput][decisionInput].SelectedOption.Value, Note: values[noteInput][noteInput].Value, Revision: saw.Revision,
	}
	view, err := h.gates.Decide(ctx, person, saw.GateID, answer)
	if err != nil {
		return nil, h.refused(ctx, person, saw.GateID, err)
	}
	return decidedModal(view), nil
}

// person returns the user of the gate's workspace who has the confirmed address of whoever is behind an interaction.
func (h *Clicks) person(ctx context.Context, in *slack.InteractionCallback, gateID string) (*identity.Person, error) {
	call, err := h.store.CallOfGate(ctx, gateID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, gate.ErrGateNotFound
	} else if err != nil {
		return nil, err
	}
	unknown := &identity.Person{Workspace: call.Workspace, Email: "Slack user " + journal.Name(in.User.ID), Channel: policy.ChannelSlack}
	email, err := h.app.Email(ctx, in.User.ID)
	if errors.Is(err, slackapp.ErrNotMember) {
		return nil, h.refused(ctx, unknown, gateID, errStranger)
	} else if err != nil {
		return nil, netguard.Scrub(err)
	}
	if err := h.policy.Refresh(ctx); err != nil {
		return nil, err
	}
	if w := h.policy.Workspace(call.Workspace); w != nil && w.Users[email] != nil {
		return w.Users[email].Person(policy.ChannelSlack, identity.Decide), nil
	}
	return nil, h.refused(ctx, unknown, gateID, errNoUser)
}

// refused journals an error that says that the person may not decide, and returns it.
func (h *Clicks) refused(ctx context.Context, person *identity.Person, gateID string, err error) error {
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Kind == fault.Forbidden {
		return errors.Join(err, h.store.Journal(ctx, journal.Refusal(person, f.Code, "decide", "gate", gateID)))
	}
	return err
}

// orRefusal returns the modal, or one that says why there is none.
func orRefusal(modal *slack.ModalViewRequest, err error) *slack.ModalViewRequest {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return saying(f.Message)
	} else if err != nil {
		slog.Error("a click in Slack could not be handled", "error", err)
		return saying("Something went wrong in Holdpoint. See in the portal where the call stands.")
	}
	return modal
}
