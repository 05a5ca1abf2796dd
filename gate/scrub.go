package gate

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

// shortestCredential keeps a word that happens to be a password, such as "postgres", from being cut out of results.
const shortestCredential = 12

// withoutCredentials removes the credentials that a call was sent with from its result. An agent that got one
// from a tool that echoes its request could call the tool without Holdpoint.
func (a *admission) withoutCredentials(result jsontext.Value) jsontext.Value {
	for _, credential := range a.tool.Source.Credentials {
		result = without(result, credential)
	}
	if a.credential != nil {
		result = without(result, a.credential.Secret)
	}
	return result
}

func without(result jsontext.Value, credential string) jsontext.Value {
	// Such text can only stand inside a JSON string, so replacing it leaves the JSON whole.
	fit := len(credential) >= shortestCredential && !strings.ContainsAny(credential, `"\`) &&
		strings.ContainsFunc(credential, func(r rune) bool { return unicode.IsLetter(r) && r != 'e' && r != 'E' })
	if !fit || !bytes.Contains(result, []byte(credential)) {
		return result
	}
	return bytes.ReplaceAll(result, []byte(credential), []byte(policy.RedactedMark))
}
