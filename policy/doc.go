// Package policy decides whether a tool call is allowed, held for a person, or denied.
//
// [Evaluate] is a pure function of a [Call] and [Facts]: it reads no clock, file or network. A condition that cannot
// be evaluated never lets a call through, numbers keep their digits, and no message, trace or error quotes an
// argument's value. Everything that a Call points to is read-only here, so one snapshot serves any number of calls.
//
// The package also holds the other pure parts of a held call: who may decide it ([MayDecide]), what they see
// ([Preview]), how they edit it ([MergePatch]), and what the caller gets back ([Shape]).
package policy
