package script

import (
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/go-json-experiment/json/jsontext"
)

const maxSafeInteger = 1<<53 - 1

// exactJSON carries numbers into and out of a script without changing their value.
//
// An integer that a Number cannot hold becomes a BigInt. Any other such number becomes a Number object
// that computes as the nearest Number, and is written back as it came.
type exactJSON struct {
	vm                 *goja.Runtime
	stringify, rawJSON goja.Callable
}

// installExactJSON also makes the script's own JSON.parse and JSON.stringify exact, since many tools answer with JSON in text.
func installExactJSON(vm *goja.Runtime) *exactJSON {
	j, global := &exactJSON{vm: vm}, vm.Get("JSON").ToObject(vm)
	j.stringify, _ = goja.AssertFunction(global.Get("stringify"))
	j.rawJSON, _ = goja.AssertFunction(global.Get("rawJSON"))

	must(global.Set("parse", func(call goja.FunctionCall) goja.Value {
		value := j.decode(call.Argument(0).String())
		reviver, ok := goja.AssertFunction(call.Argument(1))
		if !ok {
			return value
		}
		holder := vm.NewObject()
		define(holder, "", value, goja.FLAG_TRUE)
		return revive(reviver, vm, holder, "")
	}))
	bigInts := vm.Get("BigInt").ToObject(vm).Get("prototype").ToObject(vm)
	define(bigInts, "toJSON", vm.ToValue(func(call goja.FunctionCall) goja.Value { return j.raw(call.This.String()) }), goja.FLAG_FALSE)
	return j
}

// define adds a property without running a setter, so a key named __proto__ is data like any other.
func define(object *goja.Object, name string, value goja.Value, enumerable goja.Flag) {
	must(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, enumerable))
}

func revive(reviver goja.Callable, vm *goja.Runtime, holder *goja.Object, name string) goja.Value {
	value := holder.Get(name)
	if object, ok := value.(*goja.Object); ok {
		for _, key := range object.Keys() {
			if revived := revive(reviver, vm, object, key); goja.IsUndefined(revived) {
				must(object.Delete(key))
			} else {
				define(object, key, revived, goja.FLAG_TRUE)
			}
		}
	}
	value, err := reviver(holder, vm.ToValue(name), value)
	must(err)
	return value
}

func (j *exactJSON) newError(class, message string) *goja.Object {
	object, err := j.vm.New(j.vm.Get(class), j.vm.ToValue(message))
	must(err)
	return object
}

func (j *exactJSON) raw(digits string) goja.Value {
	value, err := j.rawJSON(nil, j.vm.ToValue(digits))
	must(err)
	return value
}

// encode writes a value that leaves the script. It throws on a Number that may already have lost digits, or that JSON would turn into null.
func (j *exactJSON) encode(value goja.Value) jsontext.Value {
	text, err := j.stringify(nil, value, j.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if item := call.Argument(1); goja.IsNumber(item) && !(math.Abs(item.ToFloat()) <= maxSafeInteger) {
			panic(j.newError("RangeError", "a Number is not finite, or is too large to be exact; write a large integer as a BigInt, such as 9007199254740993n"))
		}
		return call.Argument(1)
	}))
	must(err)
	if goja.IsUndefined(text) {
		return jsontext.Value("null")
	}
	encoded := jsontext.Value(text.String())
	if !encoded.IsValid() {
		panic(j.vm.NewTypeError("the value holds half of a surrogate pair, or is nested too deeply"))
	}
	return encoded
}

func (j *exactJSON) decode(text string) goja.Value {
	dec := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value := j.read(dec)
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		panic(j.newError("SyntaxError", "there is more text after the JSON value"))
	}
	return value
}

func (j *exactJSON) token(dec *jsontext.Decoder) jsontext.Token {
	token, err := dec.ReadToken()
	if err != nil {
		panic(j.newError("SyntaxError", "the text is not JSON, at offset "+strconv.FormatInt(dec.InputOffset(), 10)))
	}
	return token
}

func (j *exactJSON) read(dec *jsontext.Decoder) goja.Value {
	switch token := j.token(dec); token.Kind() {
	case '{':
		object := j.vm.NewObject()
		for dec.PeekKind() != '}' {
			name := j.token(dec).String()
			define(object, name, j.read(dec), goja.FLAG_TRUE)
		}
		j.token(dec)
		return object
	case '[':
		var items []any
		for dec.PeekKind() != ']' {
			items = append(items, j.read(dec))
		}
		j.token(dec)
		return j.vm.NewArray(items...)
	case '"':
		return j.vm.ToValue(token.String())
	case '0':
		return j.number(token.String())
	case 'n':
		return goja.Null()
	default:
		return j.vm.ToValue(token.Bool())
	}
}

func (j *exactJSON) number(text string) goja.Value {
	nearest, _ := strconv.ParseFloat(text, 64) // Out of range gives an infinity, which is not safe.
	safe := math.Abs(nearest) <= maxSafeInteger
	if safe && significand(text) == significand(strconv.FormatFloat(nearest, 'e', -1, 64)) {
		return j.vm.ToValue(nearest)
	}
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return j.vm.ToValue(whole)
	}
	boxed := j.vm.ToValue(nearest).ToObject(j.vm)
	define(boxed, "toJSON", j.vm.ToValue(func(goja.FunctionCall) goja.Value { return j.raw(text) }), goja.FLAG_FALSE)
	return boxed
}

// significand returns a number's digits, without its sign, point, exponent or outer zeros.
func significand(number string) string {
	digits, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(digits, ".", "", 1), "-0")
}
