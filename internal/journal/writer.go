// Package journal commits events in batches, and keeps them on disk while PostgreSQL cannot take them.
package journal

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	commitTimeout = 5 * time.Second
	retryEvery    = 500 * time.Millisecond

	// maxBacklog is how many events may queue before Add waits for them, which bounds memory.
	maxBacklog = 4096
)

// ErrUnavailable means that the journal cannot be written.
var ErrUnavailable = errors.New("the journal cannot be written")

// Writer commits whatever has queued since its last commit, so a busy journal pays for one commit per batch.
type Writer struct {
	store *store.Store
	spool *spool
	wake  chan struct{}

	mu     sync.Mutex
	next   *batch
	closed bool

	failingSince atomic.Pointer[time.Time]
}

type batch struct {
	records []*holdpointv1.JournalRecord
	// unwatched are the records that nobody waits for, which go to the spool if the commit fails.
	unwatched []*holdpointv1.JournalRecord
	done      chan struct{}
	err       error
}

// NewWriter returns a writer that spools under dir. It commits only while Run runs.
func NewWriter(s *store.Store, dir string) *Writer {
	return &Writer{store: s, spool: &spool{dir: dir}, wake: make(chan struct{}, 1), next: &batch{done: make(chan struct{})}}
}

// Commit returns once the record is durable in PostgreSQL. After an error the caller chooses whether to Spool it.
func (w *Writer) Commit(record *holdpointv1.JournalRecord) error {
	b, _ := w.enqueue(record, true)
	return b.wait()
}

// Add queues a record without waiting for its commit. If that fails, the record is spooled.
func (w *Writer) Add(record *holdpointv1.JournalRecord) {
	switch b, size := w.enqueue(record, false); {
	case b == nil:
		_ = w.Spool(record)
	case size > maxBacklog:
		_ = b.wait()
	}
}

// AddEvent is Add for an event that has no arguments to keep.
func (w *Writer) AddEvent(event *holdpointv1.Event) { w.Add(w.store.Record(event, nil)) }

// Flush returns once everything added so far has been committed or spooled.
func (w *Writer) Flush() {
	b, _ := w.enqueue(nil, true)
	_ = b.wait()
}

// Spool makes records durable on disk, to be written when PostgreSQL is back. It logs its own failure.
func (w *Writer) Spool(records ...*holdpointv1.JournalRecord) error {
	err := w.spool.append(records)
	if err != nil {
		slog.Error("journal events could not be spooled", "events", len(records), "error", err)
	}
	return err
}

// FailingFor returns how long the journal has been unwritable, or zero.
func (w *Writer) FailingFor() time.Duration {
	if since := w.failingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// enqueue returns the batch that will carry the record and its size, or nil while the journal is failing,
// so that calls do not each wait out a timeout.
func (w *Writer) enqueue(record *holdpointv1.JournalRecord, watched bool) (*batch, int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.failingSince.Load() != nil {
		return nil, 0
	}
	b := w.next
	if record != nil {
		b.records = append(b.records, record)
		if !watched {
			b.unwatched = append(b.unwatched, record)
		}
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return b, len(b.records)
}

func (b *batch) wait() error {
	if b == nil {
		return ErrUnavailable
	}
	<-b.done
	return b.err
}

// Run commits batches and empties the spool until ctx ends, and then commits what is left.
func (w *Writer) Run(ctx context.Context) {
	retry := time.NewTicker(retryEvery)
	defer retry.Stop()
	for {
		select {
		case <-w.wake:
			w.commitNext(ctx, false)
		case <-retry.C:
			w.catchUp(ctx)
		case <-ctx.Done():
			w.commitNext(ctx, true)
			return
		}
	}
}

func (w *Writer) commitNext(ctx context.Context, last bool) {
	w.mu.Lock()
	b := w.next
	w.next, w.closed = &batch{done: make(chan struct{}), records: make([]*holdpointv1.JournalRecord, 0, len(b.records))}, last
	w.mu.Unlock()

	defer close(b.done)
	if len(b.records) == 0 {
		return
	}
	// After a restart of PostgreSQL the first try meets a dead connection.
	started := time.Now()
	err := w.write(ctx, w.store.Append, b.records)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		w.store.Reconnect()
		err = w.write(ctx, w.store.AppendAgain, b.records)
	}
	if err != nil {
		if w.failingSince.CompareAndSwap(nil, &started) {
			slog.Error("the journal cannot be written; spooling to disk", "error", err)
		}
		b.err = ErrUnavailable
		_ = w.Spool(b.unwatched...)
	}
}

// catchUp writes some of the spool. The journal counts as writable again once a write has gone through.
func (w *Writer) catchUp(ctx context.Context) {
	wrote, err := w.spool.drain(func(records []*holdpointv1.JournalRecord) error { return w.write(ctx, w.store.AppendAgain, records) })
	if w.failingSince.Load() == nil {
		if err != nil {
			slog.Warn("spooled journal events could not be written", "error", err)
		}
		return
	}
	if err == nil && !wrote {
		err = w.write(ctx, w.store.Append, nil)
	}
	if err == nil {
		w.failingSince.Store(nil)
		slog.Info("the journal can be written again")
	}
}

func (w *Writer) write(ctx context.Context, appendTo func(context.Context, ...*holdpointv1.JournalRecord) error, records []*holdpointv1.JournalRecord) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	return appendTo(ctx, records...)
}
