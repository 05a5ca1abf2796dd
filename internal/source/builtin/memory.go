package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// MaxNotes is how many notes one user keeps with one agent.
	MaxNotes = 1000

	maxNote      = 16 << 10
	defaultLimit = 20
)

// Note is one thing that is remembered.
type Note struct {
	Key     string         `json:"key"`
	Value   jsontext.Value `json:"value"`
	Updated time.Time      `json:"updated"`
}

// Memories keeps notes, encrypted, for each user and agent.
type Memories interface {
	// Remember adds or replaces a note. It reports false when a new one would pass MaxNotes.
	Remember(ctx context.Context, who source.Caller, note Note) (bool, error)

	// Recall returns the note with a key, or every note for an empty key, newest first.
	Recall(ctx context.Context, who source.Caller, key string) ([]Note, error)

	// Forget reports whether there was such a note.
	Forget(ctx context.Context, who source.Caller, key string) (bool, error)
}

type memory struct{ Memories }

type memoryArguments struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	Query string         `json:"query"`
	Limit int            `json:"limit"`
}

func (m memory) tools() []tool {
	const key = `"key":{"type":"string","minLength":1,"maxLength":256}`
	return []tool{
		define("store", policy.BehaviourWrite, "Remembers a value under a key, for this user, replacing what the key held.",
			key+`,"value":{"description":"Text or any JSON."}`, `"key","value"`, m.store),
		define("recall", policy.BehaviourRead, "Returns the note with a key, or the newest notes that hold every word of a query.",
			key+`,"query":{"type":"string","maxLength":256},"limit":{"type":"integer","minimum":1,"maximum":100,"default":20}`, ``, m.recall),
		define("forget", policy.BehaviourDelete, "Deletes the note with a key.", key, `"key"`, m.forget),
	}
}

func (m memory) store(ctx context.Context, who source.Caller, in memoryArguments) (source.Result, error) {
	if len(in.Value) > maxNote {
		return source.Result{}, refusal(fmt.Sprintf("A value may be at most %d KiB.", maxNote>>10))
	}
	stored, err := m.Remember(ctx, who, Note{Key: in.Key, Value: in.Value, Updated: time.Now().UTC()})
	if err == nil && !stored {
		return source.Result{}, refusal(fmt.Sprintf("Memory is full, at %d notes. Forget one first.", MaxNotes))
	}
	return done(err)
}

func (m memory) recall(ctx context.Context, who source.Caller, in memoryArguments) (source.Result, error) {
	notes, err := m.Recall(ctx, who, in.Key)
	words := strings.Fields(strings.ToLower(in.Query))
	notes = slices.DeleteFunc(notes, func(n Note) bool {
		text := strings.ToLower(n.Key + " " + string(n.Value))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	if in.Limit <= 0 {
		in.Limit = defaultLimit
	}
	return toolkit.Data(map[string][]Note{"notes": notes[:min(len(notes), in.Limit)]}, false), err
}

func (m memory) forget(ctx context.Context, who source.Caller, in memoryArguments) (source.Result, error) {
	forgotten, err := m.Forget(ctx, who, in.Key)
	return toolkit.Data(map[string]bool{"forgotten": forgotten}, false), err
}
