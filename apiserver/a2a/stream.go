package a2a

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/holdpoint/holdpoint/turns"
)

// stream sends the task as it stands, then each change, and last the status at which it rests.
func (e *exchange) stream(ctx context.Context, throughPause bool, open func() (*turns.Turn, error)) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		err := e.follow(ctx, throughPause, open, func(event a2a.Event) bool { return yield(event, nil) })
		if err != nil && ctx.Err() == nil {
			yield(nil, refusal(err))
		}
	}
}

func (e *exchange) follow(ctx context.Context, throughPause bool, open func() (*turns.Turn, error), send func(a2a.Event) bool) error {
	t, err := open()
	if err != nil {
		return err
	}
	follow := e.Turns.Follow
	if throughPause {
		follow = e.Turns.FollowOnward
	}
	var news *news
	for err := range follow(ctx, t) {
		if err != nil {
			return err
		}
		if news == nil {
			task, err := e.task(ctx, t, nil)
			if err != nil || !send(task) {
				return err
			}
			news = newsAfter(task)
		}
		for _, event := range news.of(t) {
			if !send(event) {
				return nil
			}
		}
	}
	status, err := e.status(ctx, t)
	if err == nil {
		send(&a2a.TaskStatusUpdateEvent{TaskID: a2a.TaskID(t.ID), ContextID: t.ThreadID, Status: status})
	}
	return err
}

// news finds the artifacts that a stream has not sent.
type news struct {
	told map[a2a.ArtifactID]bool

	// draft is the id of the reply that is being sent in pieces, and sent how many bytes of it have been.
	draft string
	sent  int
}

func newsAfter(task *a2a.Task) *news {
	n := &news{told: map[a2a.ArtifactID]bool{}}
	for _, artifact := range task.Artifacts {
		n.told[artifact.ID] = true
	}
	return n
}

func (n *news) of(t *turns.Turn) (events []a2a.Event) {
	add := func(artifact *a2a.Artifact, appended, last bool) {
		n.told[artifact.ID] = last
		events = append(events, &a2a.TaskArtifactUpdateEvent{
			TaskID: a2a.TaskID(t.ID), ContextID: t.ThreadID, Artifact: artifact, Append: appended, LastChunk: last,
		})
	}
	for i, step := range t.Steps {
		// The whole reply replaces its pieces, and those of any attempt before it.
		if reply := replyArtifact(i, step.Text); step.Text != "" && !n.told[reply.ID] {
			add(reply, false, true)
		}
		for _, call := range step.Calls {
			if call.Outcome != nil && !n.told[a2a.ArtifactID(call.ID)] {
				add(callArtifact(call), false, true)
			}
		}
	}
	if t.Draft == nil {
		return events
	}
	if n.draft != t.Draft.ID {
		n.draft, n.sent = t.Draft.ID, 0
	}
	if text := t.Draft.Text(); len(text) > n.sent {
		add(replyArtifact(len(t.Steps), text[n.sent:]), n.sent > 0, false)
		n.sent = len(text)
	}
	return events
}
