package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/loop"
)

// trouble is what the upstream does after it has run a call. The call's arguments ask for it.
type trouble string

const (
	none    trouble = ""
	dawdles trouble = "dawdles"
	hangs   trouble = "hangs"
	drops   trouble = "drops"
	fails   trouble = "fails"

	dawdleFor = time.Second
	declined  = "declined: "
)

// upstreamCmd is an MCP server that logs each call before it answers. It runs whatever it is sent, however often.
type upstreamCmd struct {
	Log string `arg:""`
}

func (u *upstreamCmd) Run(ctx context.Context) error {
	log, err := os.OpenFile(u.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	var tools []string
	for _, name := range []string{allowedTool, heldTool, lapsingTool, forbiddenTool} {
		tools = append(tools, `{"name":"`+name+`","annotations":{"destructiveHint":false},"inputSchema":{"type":"object"}}`)
	}
	return driver.Listen(ctx, driver.Upstream(tools, func(ctx context.Context, _ string, arguments jsontext.Value) string {
		return runTool(ctx, log, arguments)
	}))
}

func runTool(ctx context.Context, log io.Writer, raw jsontext.Value) string {
	var args struct {
		Ticket  string  `json:"ticket"`
		Memo    string  `json:"memo"`
		Trouble trouble `json:"trouble"`
	}
	// Arguments that cannot be read are logged all the same, as a call that nobody asked for.
	_ = json.Unmarshal(raw, &args)
	run := check.Run{Ticket: args.Ticket, Arguments: string(raw), Receipt: rand.Text(), At: time.Now()}
	line, err := json.Marshal(run)
	if err == nil {
		_, err = log.Write(append(line, '\n'))
	}
	if err != nil {
		panic(err)
	}
	switch args.Trouble {
	case dawdles:
		loop.Sleep(ctx, dawdleFor)
	case hangs:
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	case drops:
		panic(http.ErrAbortHandler)
	case fails:
		return `{"isError":true,"content":[{"type":"text","text":"` + declined + args.Memo + `"}]}`
	}
	return `{"content":[{"type":"text","text":"` + args.Memo + `"}],"structuredContent":{"receipt":"` + run.Receipt + `"}}`
}

// readRuns reads the upstream's log.
func readRuns(path string) (runs []check.Run, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := jsontext.NewDecoder(file); ; {
		var run check.Run
		if err := json.UnmarshalDecode(lines, &run); errors.Is(err, io.EOF) {
			return runs, nil
		} else if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
}
