package snapshot

import (
	"sync"
	"weak"
)

// Derived keeps what has been worked out from a part S of a snapshot, such as a Workspace or a Source, for as long
// as that very part is asked about. It holds one value for each name, and keeps no old snapshot alive.
// The zero value is ready for concurrent use.
type Derived[S, V any] struct {
	byName sync.Map // string to derivation[S, V]
}

type derivation[S, V any] struct {
	of    weak.Pointer[S]
	value V
}

// Load returns the value that was stored under the name, if it was worked out from the same part.
func (d *Derived[S, V]) Load(name string, of *S) (value V, ok bool) {
	stored, _ := d.byName.Load(name)
	if kept, ok := stored.(derivation[S, V]); ok && kept.of.Value() == of {
		return kept.value, true
	}
	return value, false
}

// Store keeps a value in place of the name's last.
func (d *Derived[S, V]) Store(name string, of *S, value V) {
	d.byName.Store(name, derivation[S, V]{weak.Make(of), value})
}
