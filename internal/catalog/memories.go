package catalog

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/store"
)

// memories gives the Memory built-in its storage.
type memories struct{ *Catalog }

// owner goes by the agent's id, so a new agent does not inherit the notes of a removed one with the same name.
func (m memories) owner(who source.Caller) (store.MemoryOwner, error) {
	w := m.cache.Workspace(who.Workspace)
	if w == nil || w.Agents[who.Agent] == nil {
		return store.MemoryOwner{}, fmt.Errorf("%w: the agent has been removed", source.ErrNotSent)
	}
	return store.MemoryOwner{UserID: who.UserID, AgentID: w.Agents[who.Agent].ID}, nil
}

func (m memories) Remember(ctx context.Context, who source.Caller, note builtin.Note) (bool, error) {
	owner, err := m.owner(who)
	if err != nil {
		return false, err
	}
	data, err := json.Marshal(note)
	if err != nil {
		return false, fmt.Errorf("%w: the value is nested too deeply", source.ErrNotSent)
	}
	return m.store.PutMemory(ctx, owner, note.Key, data, builtin.MaxNotes)
}

func (m memories) Recall(ctx context.Context, who source.Caller, key string) ([]builtin.Note, error) {
	owner, err := m.owner(who)
	if err != nil {
		return nil, err
	}
	rows, err := m.store.Memories(ctx, owner, key)
	notes := make([]builtin.Note, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &notes[i]); err != nil {
			return nil, err
		}
	}
	return notes, err
}

func (m memories) Forget(ctx context.Context, who source.Caller, key string) (bool, error) {
	owner, err := m.owner(who)
	if err != nil {
		return false, err
	}
	return m.store.DeleteMemory(ctx, owner, key)
}
