package policy

import (
	"errors"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// Why a condition has no answer. CEL's own errors can quote values, so they are only sorted into these.
var (
	errAbsent  = errors.New("it reads an argument that is missing")
	errCostly  = errors.New("it takes too much work on these arguments")
	errInexact = errors.New("a number has more digits than it can compare exactly")
	errType    = errors.New("a value is not of the type or form that it expects")
)

// scope gives conditions their variables.
type scope struct {
	call      *Call
	arguments *node

	// args is the arguments as CEL sees them, until they change. Twin says that a lookup met a key in another case.
	args ref.Val
	twin bool

	// timed says that a condition has read now, and read that anything has looked at the arguments.
	timed, read bool
}

func (s *scope) holds(c *condition) (bool, error) {
	out, _, err := c.program.Eval(s)
	if s.twin {
		return false, errTwin
	}
	if answer, ok := out.(types.Bool); ok && err == nil {
		return bool(answer), nil
	}
	_, cancelled := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case cancelled:
		return false, errCostly
	case err != nil && strings.HasPrefix(err.Error(), "no such key"):
		return false, errAbsent
	case errors.Is(err, errInexact):
		return false, errInexact
	}
	return false, errType
}

// Parent implements interpreter.Activation.
func (*scope) Parent() interpreter.Activation { return nil }

// ResolveName implements interpreter.Activation.
func (s *scope) ResolveName(name string) (any, bool) {
	switch name {
	case "args":
		s.read = true
		if s.args == nil {
			s.args = s.value(s.arguments)
		}
		return s.args, true
	case "now":
		s.timed = true
		return types.Timestamp{Time: s.call.Now}, true
	case "caller.groups":
		return types.NewStringList(types.DefaultTypeAdapter, s.call.User.Groups), true
	}
	if field := callerFields[name]; field != nil {
		return types.String(field(s.call)), true
	}
	return nil, false
}

func (s *scope) value(n *node) ref.Val {
	switch n.kind {
	case kindObject:
		return &object{scope: s, node: n, values: make([]ref.Val, len(n.kids))}
	case kindArray:
		items := make([]ref.Val, len(n.kids))
		for i := range n.kids {
			items[i] = s.value(&n.kids[i])
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case kindString:
		return types.String(n.text())
	case kindNumber:
		return number(n.raw)
	case kindNull:
		return types.NullValue
	}
	return types.Bool(n.kind == kindTrue)
}

// number gives an int for every whole number that fits one, however it is written, and a double only where the
// double stands for no other decimal. 100.00000000000000000001 would round to 100, so it is an error.
func number(raw string) ref.Val {
	if whole, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return types.Int(whole)
	}
	value := exact(raw)
	switch {
	case value.IsInt() && value.Num().IsInt64():
		return types.Int(value.Num().Int64())
	case value.IsInt() && value.Num().IsUint64():
		return types.Uint(value.Num().Uint64())
	}
	if near, err := strconv.ParseFloat(raw, 64); err == nil && exact(strconv.FormatFloat(near, 'g', -1, 64)).Cmp(value) == 0 {
		return types.Double(near)
	}
	return types.WrapErr(errInexact)
}

// object is a JSON object as a CEL map. It converts members when they are read, and notices twins of their keys.
type object struct {
	scope  *scope
	node   *node
	values []ref.Val
	plain  traits.Mapper

	// places holds a wide object's members by folded key.
	places map[string][]int
}

// narrow is the most members through which a lookup searches one by one.
const narrow = 16

// Find implements traits.Mapper.
func (o *object) Find(key ref.Val) (found ref.Val, ok bool) {
	name, isString := key.(types.String)
	if !isString {
		return nil, false
	}
	look := func(i int) {
		if kid := &o.node.kids[i]; kid.key == string(name) {
			found, ok = o.at(i), true
		} else if sameFold(kid.key, string(name)) {
			o.scope.twin = true
		}
	}
	if len(o.values) <= narrow {
		for i := range o.values {
			look(i)
		}
		return found, ok
	}
	if o.places == nil {
		o.places = make(map[string][]int, len(o.values))
		for i := range o.node.kids {
			folded := fold(o.node.kids[i].key)
			o.places[folded] = append(o.places[folded], i)
		}
	}
	for _, i := range o.places[fold(string(name))] {
		if look(i); o.scope.twin {
			break
		}
	}
	return found, ok
}

func (o *object) at(i int) ref.Val {
	if o.values[i] == nil {
		o.values[i] = o.scope.value(&o.node.kids[i])
	}
	return o.values[i]
}

// Get implements traits.Mapper.
func (o *object) Get(key ref.Val) ref.Val {
	if value, ok := o.Find(key); ok {
		return value
	}
	return types.NewErr("no such key")
}

// Contains implements traits.Mapper.
func (o *object) Contains(key ref.Val) ref.Val {
	_, ok := o.Find(key)
	return types.Bool(ok)
}

// whole is the object as an ordinary CEL map, for the operations that read all of it.
func (o *object) whole() traits.Mapper {
	if o.plain == nil {
		members := make(map[ref.Val]ref.Val, len(o.values))
		for i := range o.values {
			members[types.String(o.node.kids[i].key)] = o.at(i)
		}
		o.plain = types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	return o.plain
}

func (o *object) Size() ref.Val                                { return types.Int(len(o.values)) }
func (o *object) Type() ref.Type                               { return types.MapType }
func (o *object) Iterator() traits.Iterator                    { return o.whole().Iterator() }
func (o *object) Equal(other ref.Val) ref.Val                  { return o.whole().Equal(other) }
func (o *object) Value() any                                   { return o.whole().Value() }
func (o *object) ConvertToType(to ref.Type) ref.Val            { return o.whole().ConvertToType(to) }
func (o *object) ConvertToNative(to reflect.Type) (any, error) { return o.whole().ConvertToNative(to) }
