package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
)

// Activities is what Ask runs. Register it on your worker: w.RegisterActivity(&approval.Activities{…}).
type Activities struct {
	// URL is the address of your Holdpoint, and Key an agent's key. Neither enters your history.
	URL, Key string

	// Transport replaces http.DefaultTransport.
	Transport http.RoundTripper
}

// reply is what is read of a run, a call or a problem.
type reply struct {
	ID, Status, URL, Message string
	Nodes                    []struct {
		Kind, Status string
		Output       json.RawMessage
	}
}

// StartHoldpointRun starts a run, once for each Ask, and returns its id.
func (a *Activities) StartHoldpointRun(ctx context.Context, name string, input json.RawMessage) (string, error) {
	body, err := json.Marshal(map[string]json.RawMessage{"input": input})
	if err != nil {
		return "", err
	}
	info := activity.GetInfo(ctx)
	once := fmt.Sprintf("%x", sha256.Sum256([]byte(info.WorkflowExecution.RunID+" "+info.ActivityID)))
	status, got, err := a.send(ctx, http.MethodPost, "/v1/workflows/"+url.PathEscape(name)+"/runs", body, once)
	switch {
	case err != nil || status == http.StatusCreated:
		return got.ID, err
	case status == http.StatusAccepted:
		return "", temporal.NewApplicationError("the start of the run is held for a person", "Waiting")
	}
	return "", temporal.NewNonRetryableApplicationError(fmt.Sprintf("Holdpoint started no run (%s). %s", got.Status, got.Message), "Refused", nil)
}

// AwaitHoldpointRun returns a run's decision. While there is none it fails and is retried, which writes no history.
func (a *Activities) AwaitHoldpointRun(ctx context.Context, runID string) (Decision, error) {
	_, run, err := a.send(ctx, http.MethodGet, "/v1/runs/"+url.PathEscape(runID)+"?wait=25s", nil, "")
	if err != nil {
		return Decision{}, err
	}
	if run.Status == "running" {
		return Decision{}, temporal.NewApplicationErrorWithOptions("waiting for a person at "+run.URL, "Waiting",
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Second, Category: temporal.ApplicationErrorCategoryBenign})
	}
	return run.decision(), nil
}

// CancelHoldpointRun withdraws a run's questions.
func (a *Activities) CancelHoldpointRun(ctx context.Context, runID string) error {
	status, _, err := a.send(ctx, http.MethodPost, "/v1/runs/"+url.PathEscape(runID)+"/cancel", nil, "")
	if status == http.StatusConflict {
		return nil
	}
	return err
}

// decision approves only a run that succeeded, that asked, and whose every question was approved.
func (r *reply) decision() Decision {
	d := Decision{Status: Failed, URL: r.URL}
	for _, node := range r.Nodes {
		if node.Kind != "approval" || node.Status == "skipped" || node.Status == "not_reached" || node.Status == "cancelled" {
			continue
		}
		var answer struct {
			By   string `json:"decided_by"`
			Note string `json:"note"`
		}
		_ = json.Unmarshal(node.Output, &answer) // A node inside a for-each has none.
		d.By, d.Note = answer.By, answer.Note
		if node.Status != "succeeded" {
			d.Status = cmp.Or(map[string]Status{"denied": Denied, "expired": Expired}[node.Status], Failed)
			break
		}
		if r.Status == "succeeded" {
			d.Status = Approved
		}
	}
	return d
}

// send makes one request. Of Holdpoint's refusals, only those that may pass are retried.
func (a *Activities) send(ctx context.Context, method, path string, body []byte, once string) (status int, got reply, err error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(a.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return 0, got, temporal.NewNonRetryableApplicationError("Holdpoint's URL is not an address", "Refused", err)
	}
	req.Header.Set("Authorization", "Bearer "+a.Key)
	req.Header.Set("Content-Type", "application/json")
	if once != "" {
		req.Header.Set("Idempotency-Key", once)
	}
	resp, err := cmp.Or(a.Transport, http.DefaultTransport).RoundTrip(req)
	if err != nil {
		return 0, got, err
	}
	defer resp.Body.Close()
	if resp.Header.Get("Content-Type") == "application/json" {
		err = json.NewDecoder(resp.Body).Decode(&got)
		return resp.StatusCode, got, err
	}
	var problem struct{ Detail string }
	_ = json.NewDecoder(resp.Body).Decode(&problem) // A proxy's answer has only its status.
	passing := resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests
	return resp.StatusCode, got, temporal.NewApplicationErrorWithOptions("Holdpoint answered "+resp.Status+". "+problem.Detail, "Refused",
		temporal.ApplicationErrorOptions{NonRetryable: !passing})
}
