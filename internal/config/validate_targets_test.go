package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
)

func TestAShortSigningSecretIsWarnedOf(t *testing.T) {
	t.Parallel()
	for secret, short := range map[string]bool{
		strings.Repeat("x", 23): true, strings.Repeat("x", 24): false,
		"whsec_" + strings.Repeat("A", 28): true, "whsec_" + strings.Repeat("A", 32): false,
	} {
		for _, text := range []string{
			`workspace: {target: {webhook: "https://hooks.example.com", secret: ` + secret + `}}`,
			`agents: [{name: a, callback: {url: "https://hooks.example.com", secret: ` + secret + `}}]`,
		} {
			problems := problemsOf(t, text, config.Senders{})
			require.Equal(t, short, strings.Contains(problems, "shorter than 24 bytes"), text)
			require.NotContains(t, problems, secret)
		}
	}
}
