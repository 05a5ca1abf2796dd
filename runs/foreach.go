package runs

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/store"
)

// loop is one pass's way through the unfinished items of a for-each. It reads few more than it works on,
// so what a pass costs does not depend on how many items came before or are still to come.
type loop struct {
	store *store.Store
	step  *store.Step

	// batch is how many items are read at once.
	batch int

	mu        sync.Mutex
	ahead     []*store.RunItem
	from      int
	exhausted bool

	// finished holds the places of the items that have yet to be stored as finished, and lasts their last steps.
	finished []int
	lasts    []string
}

// next returns the next unfinished item, or nil.
func (l *loop) next(ctx context.Context) (item *store.RunItem, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ahead) == 0 && !l.exhausted {
		if err := l.save(ctx); err != nil {
			return nil, err
		}
		if l.ahead, err = l.store.OpenItems(ctx, l.step, l.from, l.batch); err != nil {
			return nil, err
		}
		l.exhausted = len(l.ahead) < l.batch
	}
	if len(l.ahead) > 0 {
		item, l.ahead, l.from = l.ahead[0], l.ahead[1:], l.ahead[0].N+1
	}
	return item, nil
}

func (l *loop) finish(item *store.RunItem, last string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished, l.lasts = append(l.finished, item.N), append(l.lasts, last)
}

// save only spares later passes a walk: an item that a crash leaves unsaved has steps that have all ended.
func (l *loop) save(ctx context.Context) (err error) {
	if len(l.finished) > 0 {
		err = l.store.FinishItems(ctx, l.step, l.finished, l.lasts)
		l.finished, l.lasts = nil, nil
	}
	return err
}

func (p *pass) forEach(ctx context.Context, f *frame, node *flow.Node, step *store.Step) (ending, error) {
	if !step.HasItems {
		if refusal, err := p.keepItems(ctx, f, node, step); err != nil || refusal.status != "" {
			return refusal, err
		}
	}
	width := max(node.ForEach.Concurrency, 1)
	l := &loop{store: p.Store, step: step, batch: width + flow.MaxConcurrency}
	err := together(ctx, width, func(ctx context.Context, _ int) error {
		for {
			// An item that waits keeps its place, so that no more than width are ever begun and unfinished.
			item, err := l.next(ctx)
			if item == nil {
				return err
			}
			inner := &frame{outer: f, prefix: step.Path + "/" + strconv.Itoa(item.N) + "/", item: &flow.Value{JSON: item.Item}, index: item.N}
			last, err := p.enter(ctx, inner, node.ForEach.Nodes)
			if err != nil {
				return err
			}
			l.finish(item, inner.prefix+last)
		}
	})
	if err == nil || errors.Is(err, errWaiting) {
		err = cmp.Or(l.save(ctx), err)
	}
	if err != nil {
		return ending{}, err
	}
	return p.gather(ctx, step)
}

// keepItems stores the items before the first is begun, because CEL may walk a map in another order the next time.
// It returns an ending only if they cannot be gone through.
func (p *pass) keepItems(ctx context.Context, f *frame, node *flow.Node, step *store.Step) (ending, error) {
	list, err := p.Store.WholeList(ctx, step)
	if list == nil && err == nil {
		list, err = p.plan.Data[node.ID].Fill(p.scope(ctx, f))
	}
	var items []jsontext.Value
	switch {
	case err != nil:
		return ending{}, err
	case jsontext.Value(list).Kind() != '[' || json.Unmarshal(list, &items) != nil:
		return failed(ReasonExpression, "Its items are not a list."), nil
	case len(items) > flow.MaxItems:
		return failed(ReasonTooLarge, "It has more than %d items, so none was begun.", flow.MaxItems), nil
	}
	return ending{}, p.Store.KeepItems(ctx, step, items)
}

// gather makes a for-each's output: the list of what the last node gave for each item.
func (p *pass) gather(ctx context.Context, step *store.Step) (ending, error) {
	outputs, size := []jsontext.Value{}, 0
	err := p.Store.ItemOutputs(ctx, step, func(output []byte) bool {
		outputs, size = append(outputs, output), size+len(output)
		return size <= flow.MaxValue
	})
	if size > flow.MaxValue {
		return failed(ReasonTooLarge, "Every item ran, but their outputs come to more than %d MiB.", flow.MaxValue>>20), err
	}
	return gave(encode(outputs)), err
}
