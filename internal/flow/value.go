package flow

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDigits bounds the numbers that are worth checking for an exact double.
const maxDigits = 40

var (
	errTooLarge = fmt.Errorf("gives more than %d MiB", MaxValue>>20)
	errNotJSON  = errors.New("gives something that JSON cannot hold; string() turns most things into text")
)

// Value is valid JSON that expressions read. It is taken apart at most once, and is safe for concurrent use.
type Value struct {
	JSON jsontext.Value

	split, converted sync.Once
	members          map[string]*Value
	val              ref.Val
}

func (v *Value) member(name string) *Value {
	v.split.Do(func() {
		var members map[string]jsontext.Value
		if json.Unmarshal(v.JSON, &members) == nil {
			v.members = make(map[string]*Value, len(members))
			for name, member := range members {
				v.members[name] = &Value{JSON: member}
			}
		}
	})
	return v.members[name]
}

func (v *Value) cel() ref.Val {
	v.converted.Do(func() {
		if v.val = types.NewErr("not JSON"); v.JSON.IsValid() {
			v.val = read(jsontext.NewDecoder(bytes.NewReader(v.JSON)))
		}
	})
	return v.val
}

// read converts the next value of JSON that is known to be valid.
func read(d *jsontext.Decoder) ref.Val {
	token, _ := d.ReadToken()
	switch token.Kind() {
	case '{':
		members := map[ref.Val]ref.Val{}
		for d.PeekKind() == '"' {
			name := read(d)
			members[name] = read(d)
		}
		_, _ = d.ReadToken()
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	case '[':
		var items []ref.Val
		for d.PeekKind() != ']' {
			items = append(items, read(d))
		}
		_, _ = d.ReadToken()
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '"':
		return types.String(token.String())
	case '0':
		return numberOf(token.String())
	case 'n':
		return types.NullValue
	}
	return types.Bool(token.Bool())
}

// numberOf gives an int, or a double that reads back as the same decimal, or else the digits.
func numberOf(text string) ref.Val {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(whole)
	}
	near, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case err != nil || len(text) > maxDigits || !strings.ContainsAny(text, ".eE"):
	case near == 0 && strings.Trim(mantissa, "-0.") == "":
		return types.Double(near)
	case near != 0:
		meant, _ := new(big.Rat).SetString(text)
		kept, _ := new(big.Rat).SetString(strconv.FormatFloat(near, 'g', -1, 64))
		if meant.Cmp(kept) == 0 {
			return types.Double(near)
		}
	}
	return digits(text)
}

// digits is a number that CEL would round. It can be passed on, but not ordered or computed with.
type digits string

var digitsType = types.NewOpaqueType("digits")

func (d digits) ConvertToNative(reflect.Type) (any, error) { return nil, errNotJSON }
func (d digits) Equal(other ref.Val) ref.Val               { return types.Bool(other == ref.Val(d)) }
func (d digits) Type() ref.Type                            { return digitsType }
func (d digits) Value() any                                { return d }

func (d digits) ConvertToType(ref.Type) ref.Val { return types.NoSuchOverloadErr() }

func appendJSON(out []byte, value ref.Val) ([]byte, error) {
	if len(out) > MaxValue {
		return nil, errTooLarge
	}
	switch v := value.(type) {
	case digits:
		return append(out, v...), nil
	case types.Null:
		return append(out, "null"...), nil
	case types.Bool, types.Int, types.Uint, types.String, types.Double:
		if number, ok := v.(types.Double); ok && (math.IsNaN(float64(number)) || math.IsInf(float64(number), 0)) {
			return nil, errNotJSON
		}
		text, err := json.Marshal(v.Value())
		if err != nil {
			return nil, errNotJSON
		}
		return append(out, text...), nil
	case traits.Mapper:
		return appendObject(out, v)
	case traits.Lister:
		out = append(out, '[')
		for items := v.Iterator(); items.HasNext() == types.True; {
			var err error
			if out, err = appendJSON(out, items.Next()); err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']'), nil
	}
	return nil, errNotJSON
}

func appendObject(out []byte, object traits.Mapper) (_ []byte, err error) {
	var names []types.String
	for keys := object.Iterator(); keys.HasNext() == types.True; {
		name, ok := keys.Next().(types.String)
		if !ok {
			return nil, errNotJSON
		}
		names = append(names, name)
	}
	slices.Sort(names)
	out = append(out, '{')
	for _, name := range names {
		if out, err = appendJSON(out, name); err != nil {
			return nil, err
		}
		if out, err = appendJSON(append(out, ':'), object.Get(name)); err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
}
