package turns

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns/model"
)

const (
	// The model is given at most this many earlier turns of the thread, in at most this many bytes.
	rememberedTurns = 20
	rememberedBytes = 400_000

	// longestReport is how many bytes of one call's report the model is given.
	longestReport = 100_000
)

// ask logs the model's next reply.
func (s *Service) ask(ctx context.Context, caller *snapshot.Caller, t *Turn) error {
	messages, err := s.conversation(ctx, caller, t)
	if err != nil {
		return err
	}
	agent, client := caller.Agent, s.public
	if agent.MayReachPrivate(agent.Doc.Model.URL) {
		client = s.trusted
	}
	step := &Step{ID: id.New("msg")}
	request := openai.ChatCompletionRequest{Messages: messages, Tools: toolsOf(caller, caller.Server(t.Server))}
	hear, stop := s.drafter(ctx, t, step.ID)
	reply, err := model.Ask(ctx, client, agent.Doc.Model, request, hear)
	stop()
	if err != nil {
		return err
	}
	if reply.Cut {
		return s.fail(ctx, t, ReasonReplyCut, "The model's endpoint stopped the reply early, for its length or its content. None of its calls was made.")
	}
	step.Text = reply.Text
	for _, call := range reply.Calls {
		step.Calls = append(step.Calls, &Call{ModelID: call.ID, Tool: call.Function.Name, Arguments: cmp.Or(call.Function.Arguments, "{}")})
	}
	if err := t.addStep(ctx, &s.store.Queries, step); err != nil {
		return err
	}
	return t.catchUp(ctx, &s.store.Queries)
}

// Tools returns the tools that a caller's turns can use. They leave out those that only their caller can run.
func Tools(caller *snapshot.Caller, server *snapshot.Server) []*snapshot.Served {
	return slices.DeleteFunc(caller.Tools(server), func(tool *snapshot.Served) bool { return tool.Source.Doc.Local != nil })
}

func toolsOf(caller *snapshot.Caller, server *snapshot.Server) (tools []openai.Tool) {
	for _, tool := range Tools(caller, server) {
		tools = append(tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
			Name: tool.Name, Description: tool.Def.Description, Parameters: tool.Def.InputSchema,
		}})
	}
	return tools
}

// conversation returns the instructions, the thread's latest turns, and this one so far.
func (s *Service) conversation(ctx context.Context, caller *snapshot.Caller, t *Turn) ([]openai.ChatCompletionMessage, error) {
	rows, err := s.store.Turns(ctx, store.TurnFilter{KeyID: t.KeyID, ThreadID: t.ThreadID, Before: t.ID}, rememberedTurns)
	if err != nil {
		return nil, err
	}
	messages, remembered := t.messages(), 0
	for _, row := range rows {
		earlier := new(Turn)
		if err := earlier.readUpTo(ctx, &s.store.Queries, row); err != nil {
			return nil, err
		}
		said := earlier.messages()
		if remembered += size(said); remembered > rememberedBytes {
			break
		}
		messages = append(said, messages...)
	}
	if instructions := caller.Agent.Doc.Instructions; instructions != "" {
		messages = slices.Insert(messages, 0, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: instructions})
	}
	return messages, nil
}

func size(messages []openai.ChatCompletionMessage) (bytes int) {
	for _, message := range messages {
		bytes += len(message.Content)
		for _, call := range message.ToolCalls {
			bytes += len(call.Function.Arguments)
		}
	}
	return bytes
}

func (t *Turn) messages() []openai.ChatCompletionMessage {
	messages := []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: t.Input.Text}}
	for _, step := range t.Steps {
		reply := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: step.Text}
		var reports []openai.ChatCompletionMessage
		for _, call := range step.Calls {
			callID, arguments := cmp.Or(call.ModelID, call.ID), call.Arguments
			if !jsontext.Value(arguments).IsValid() {
				arguments = "{}" // Endpoints refuse a conversation that holds the malformed arguments of their own model.
			}
			reply.ToolCalls = append(reply.ToolCalls, openai.ToolCall{
				ID: callID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Tool, Arguments: arguments},
			})
			reports = append(reports, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: callID, Content: shorten(call.Report())})
		}
		if step.Text != "" || len(step.Calls) > 0 {
			messages = append(append(messages, reply), reports...)
		}
	}
	return messages
}

func shorten(report string) string {
	if len(report) <= longestReport {
		return report
	}
	return strings.ToValidUTF8(report[:longestReport], "") + "\n[The rest of this result is left out.]"
}
