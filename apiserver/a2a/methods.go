package a2a

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

const (
	defaultPage = 50
	largestPage = 100
)

var (
	errNoPush   = a2a.NewError(a2a.ErrPushNotificationNotSupported, "Follow the task with a stream, or give the agent a callback.")
	errTaskOver = a2a.NewError(a2a.ErrUnsupportedOperation, "The task has ended. GetTask returns it.")
	errFilter   = a2a.NewError(a2a.ErrUnsupportedOperation, "Tasks can be listed by context only.")
)

func (e *exchange) turn(ctx context.Context, id a2a.TaskID) (*turns.Turn, error) {
	return e.Turns.Get(ctx, e.caller, string(id))
}

// SendMessage answers once the task has ended or is paused. A replica that is stopping answers with the task as it stands.
func (e *exchange) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	t, err := e.take(ctx, req)
	if err != nil {
		return nil, refusal(err)
	}
	config := cmp.Or(req.Config, new(a2a.SendMessageConfig))
	for err := range e.Turns.Follow(ctx, t) {
		if err != nil && !errors.Is(err, turns.ErrStopping) {
			return nil, refusal(err)
		}
		if config.ReturnImmediately {
			break
		}
	}
	return e.task(ctx, t, config.HistoryLength)
}

// SendStreamingMessage streams the task until it has ended or is paused.
func (e *exchange) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return e.stream(ctx, false, func() (*turns.Turn, error) { return e.take(ctx, req) })
}

// SubscribeToTask streams the task. It waits through a pause that the task is already in,
// so a client can hear of a decision that is made elsewhere.
func (e *exchange) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return e.stream(ctx, true, func() (*turns.Turn, error) {
		t, err := e.turn(ctx, req.ID)
		if err == nil && t.Ended() {
			return nil, errTaskOver
		}
		return t, err
	})
}

// GetTask returns one of the key's tasks.
func (e *exchange) GetTask(ctx context.Context, req *a2a.GetTaskRequest) (*a2a.Task, error) {
	t, err := e.turn(ctx, req.ID)
	if err != nil {
		return nil, refusal(err)
	}
	return e.task(ctx, t, req.HistoryLength)
}

// CancelTask ends the task and withdraws its held calls.
func (e *exchange) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	t, err := e.turn(ctx, req.ID)
	if err == nil {
		err = e.Turns.Cancel(ctx, e.caller, t)
	}
	if err != nil {
		return nil, refusal(err)
	}
	return e.task(ctx, t, nil)
}

// ListTasks returns a page of the key's tasks, newest first.
func (e *exchange) ListTasks(ctx context.Context, req *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	if req.Status != a2a.TaskStateUnspecified || req.StatusTimestampAfter != nil {
		return nil, errFilter
	}
	page := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: min(cmp.Or(max(req.PageSize, 0), defaultPage), largestPage)}
	filter := store.TurnFilter{ThreadID: req.ContextID, Door: string(policy.DoorA2A), Before: req.PageToken}
	list, err := e.Turns.List(ctx, e.caller, filter, page.PageSize)
	if err == nil {
		page.TotalSize, err = e.Turns.Count(ctx, e.caller, filter)
	}
	if err != nil {
		return nil, refusal(err)
	}
	for _, t := range list {
		task, err := e.task(ctx, t, req.HistoryLength)
		if err != nil {
			return nil, err
		}
		if !req.IncludeArtifacts {
			task.Artifacts = nil
		}
		if page.Tasks = append(page.Tasks, task); len(page.Tasks) == page.PageSize {
			page.NextPageToken = t.ID
		}
	}
	return page, nil
}

// unsupported refuses the methods that the card does not offer.
type unsupported struct{}

func (unsupported) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, errNoPush
}

func (unsupported) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, errNoPush
}

func (unsupported) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, errNoPush
}

func (unsupported) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return errNoPush
}

func (unsupported) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrUnsupportedOperation
}
