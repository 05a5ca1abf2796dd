package config

import (
	"strings"

	"github.com/holdpoint/holdpoint/policy"
)

// Credentials returns the secrets that the source signs in with. Of its headers and its environment,
// only entries with a secret's name count, because the others are ordinary settings.
func (s *Source) Credentials() (values []string) {
	for _, found := range secretsOf(Clone(&Source{Spec: s.Spec})) {
		setting := strings.Contains(found.shape, ".env.") || strings.Contains(found.shape, ".headers.")
		name := found.shape[strings.LastIndexByte(found.shape, '.')+1:]
		if words := strings.Fields(found.value); len(words) > 0 && (!setting || policy.SecretName(name)) {
			values = append(values, words[len(words)-1]) // without a scheme such as Bearer
		}
	}
	return values
}
