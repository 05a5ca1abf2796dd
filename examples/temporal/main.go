// Command temporal runs a Temporal workflow of your own that waits for an approval in Holdpoint. See README.md.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/client/approval"
)

// Release is what the approver is shown.
type Release struct {
	Version string `json:"version"`
}

// Deploy stands for a workflow that you already have.
func Deploy(ctx workflow.Context, release Release) (string, error) {
	decision, err := approval.Ask(ctx, "deploy", release)
	if err != nil || decision.Status != approval.Approved {
		return "not deployed: " + string(decision.Status), err
	}
	return "deployed " + release.Version + ", approved by " + decision.By, nil
}

func main() {
	temporal := client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS"), Namespace: os.Getenv("TEMPORAL_NAMESPACE")}
	result, err := deploy(context.Background(), temporal, "deploys", &approval.Activities{URL: os.Getenv("HOLDPOINT_URL"), Key: os.Getenv("HOLDPOINT_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
}

func deploy(ctx context.Context, options client.Options, queue string, holdpoint *approval.Activities) (result string, err error) {
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return "", err
	}
	defer temporal.Close()
	w := worker.New(temporal, queue, worker.Options{})
	w.RegisterWorkflow(Deploy)
	w.RegisterActivity(holdpoint)
	if err := w.Start(); err != nil {
		return "", err
	}
	defer w.Stop()

	run, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: queue + "/1.4.0", TaskQueue: queue}, Deploy, Release{Version: "1.4.0"})
	if err == nil {
		err = run.Get(ctx, &result)
	}
	return result, err
}
