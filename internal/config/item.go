package config

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/store"
)

// Item is a stored document. D is Doc, or a type such as *Source.
type Item[D Doc] struct {
	ID        string    `json:"id"`
	Revision  int32     `json:"revision"`
	UpdatedBy string    `json:"updated_by"`
	UpdatedAt time.Time `json:"updated_at"`
	Doc       D         `json:"config"`

	// Vouched is those of Doc.URLs that an admin's save introduced.
	Vouched []string `json:"-"`
}

// MayReachPrivate reports whether an admin chose every one of these addresses of the item.
// Any other address must be guarded when it is dialled.
func (i *Item[D]) MayReachPrivate(urls ...string) bool {
	return len(urls) > 0 && !slices.ContainsFunc(urls, func(url string) bool { return !slices.Contains(i.Vouched, url) })
}

// Guarded returns the item's addresses that no admin chose.
func (i *Item[D]) Guarded() []string {
	return slices.DeleteFunc(i.Doc.URLs(), func(url string) bool { return i.MayReachPrivate(url) })
}

// sealed is the data of a store.ConfigItem.
type sealed[D Doc] struct {
	Doc     D        `json:"config"`
	Vouched []string `json:"vouched,omitempty"`
}

// Encode returns what the store keeps of a document.
func Encode(doc Doc, vouched []string) ([]byte, error) {
	return json.Marshal(sealed[Doc]{doc, vouched}, json.Deterministic(true))
}

// Decode reads one row, as in Decode[*Source](row), or Decode[Doc](row) for any kind.
// A field that this version does not know is an error, because it may be one that forbids something.
func Decode[D Doc](row *store.ConfigItem) (*Item[D], error) {
	doc, ok := Kind(row.Kind).New().(D)
	if !ok {
		return nil, fmt.Errorf("the stored %s %s is of an unexpected kind", row.Kind, row.Name)
	}
	data := sealed[D]{Doc: doc}
	if json.Unmarshal(row.Data, &data, json.RejectUnknownMembers(true)) != nil {
		// The cause could quote a credential.
		return nil, fmt.Errorf("the stored %s %s cannot be read; a newer Holdpoint may have written it", row.Kind, row.Name)
	}
	return &Item[D]{
		ID: row.ID, Revision: row.Revision, UpdatedBy: row.UpdatedBy, UpdatedAt: row.UpdatedAt,
		Doc: data.Doc, Vouched: data.Vouched,
	}, nil
}

// As returns the item with its document's own type, or nil when it is nil or of another kind.
func As[D Doc](item *Item[Doc]) *Item[D] {
	if item == nil {
		return nil
	}
	doc, ok := item.Doc.(D)
	if !ok {
		return nil
	}
	return &Item[D]{item.ID, item.Revision, item.UpdatedBy, item.UpdatedAt, doc, item.Vouched}
}

// Stored is a workspace's whole configuration. It has no Settings until they are first saved.
type Stored map[Ref]*Item[Doc]

// Load decodes a workspace's rows.
func Load(rows []*store.ConfigItem) (Stored, error) {
	stored := make(Stored, len(rows))
	for _, row := range rows {
		item, err := Decode[Doc](row)
		if err != nil {
			return nil, err
		}
		stored[item.Doc.Ref()] = item
	}
	return stored, nil
}

// World returns the documents as the validator takes them, with no tool known.
func (s Stored) World() *World {
	world := NewWorld()
	for ref, item := range s {
		world.Docs[ref] = item.Doc
	}
	return world
}
