package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const (
	decisionSignal = "decision"

	baselineSchema = `
		CREATE TABLE calls (id text PRIMARY KEY, status text NOT NULL, arguments text NOT NULL, result text);
		CREATE TABLE journal (id bigserial PRIMARY KEY, call_id text NOT NULL, event text NOT NULL)`
)

// approval is the baseline's workflow: five plain activities around a signal and a timer.
func approval(ctx workflow.Context, id, arguments string) (result string, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	var s *steps
	if err := workflow.ExecuteActivity(ctx, s.Store, id, arguments).Get(ctx, nil); err != nil {
		return "", err
	}
	if err := workflow.ExecuteActivity(ctx, s.Notify, id).Get(ctx, nil); err != nil {
		return "", err
	}
	if decided, _ := workflow.GetSignalChannel(ctx, decisionSignal).ReceiveWithTimeout(ctx, 24*time.Hour, nil); !decided {
		return "", errors.New("expired")
	}
	if err := workflow.ExecuteActivity(ctx, s.RecordDecision, id).Get(ctx, nil); err != nil {
		return "", err
	}
	if err := workflow.ExecuteActivity(ctx, s.Send, id).Get(ctx, &result); err != nil {
		return "", err
	}
	return result, workflow.ExecuteActivity(ctx, s.RecordResult, id, result).Get(ctx, nil)
}

// steps are the activities. Each makes one statement, as Holdpoint's steps make at least one.
type steps struct {
	pool     *pgxpool.Pool
	upstream driver.Client
}

// journalled runs a change to the call $1 and journals it, in one statement.
func (s *steps) journalled(ctx context.Context, change string, args ...any) error {
	_, err := s.pool.Exec(ctx, "WITH changed AS ("+change+" RETURNING id, status) INSERT INTO journal (call_id, event) SELECT * FROM changed", args...)
	return err
}

func (s *steps) Store(ctx context.Context, id, arguments string) error {
	return s.journalled(ctx, "INSERT INTO calls VALUES ($1, 'pending', $2)", id, arguments)
}

// Notify reads the call and, like the measured Holdpoint, has nobody to tell.
func (s *steps) Notify(ctx context.Context, id string) error {
	_, err := s.pool.Exec(ctx, "SELECT status FROM calls WHERE id = $1", id)
	return err
}

func (s *steps) RecordDecision(ctx context.Context, id string) error {
	return s.journalled(ctx, "UPDATE calls SET status = 'approved' WHERE id = $1", id)
}

func (s *steps) Send(ctx context.Context, id string) (string, error) {
	var arguments string
	err := s.pool.QueryRow(ctx, "UPDATE calls SET status = 'running' WHERE id = $1 AND status = 'approved' RETURNING arguments", id).Scan(&arguments)
	if err != nil {
		return "", err
	}
	reply, err := driver.Fetch[mcpwire.Message](ctx, s.upstream, http.MethodPost, "/mcp", toolsCall("held", arguments), http.StatusOK)
	return string(reply.Result), err
}

func (s *steps) RecordResult(ctx context.Context, id, result string) error {
	return s.journalled(ctx, "UPDATE calls SET status = 'succeeded', result = $2 WHERE id = $1", id, result)
}
