package mcpwire

import "github.com/go-json-experiment/json/jsontext"

// Span is where a value stands in the text that it was read from. Unlike a jsontext.Value, it copies nothing.
type Span struct{ start, end int64 }

// UnmarshalJSONFrom checks the next value and notes its place.
func (s *Span) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	s.end = in.InputOffset()
	s.start = s.end - int64(len(value))
	return err
}

// In returns the value as a part of that text, or nil if there was none.
func (s *Span) In(text []byte) jsontext.Value {
	if s.start == s.end {
		return nil
	}
	return text[s.start:s.end:s.end]
}
