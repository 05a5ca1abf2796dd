package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^```ya?ml\n(.*?)^```")
	wholeFile = regexp.MustCompile(`(?m)^(workspace|users|agents|sources|servers|workflows):`)
	ruleList  = regexp.MustCompile(`(?m)^(rules:|(- |  )actions:)`)

	// elsewhere is the one error that a sample may have, because it shows part of a file.
	elsewhere = regexp.MustCompile(`^there is no (user|agent|source|server) `)
)

const anyDocument = "{openapi: 3.1.0, paths: {/a: {get: {}}}}"

// TestSamples validates every configuration and list of rules that the README, the docs and the examples show.
func TestSamples(t *testing.T) {
	t.Parallel()
	samples := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*.md", "examples/*/*.md", "examples/*.yaml", "examples/*/holdpoint.yaml"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
		require.NoError(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			blocks := yamlBlock.FindAllSubmatchIndex(content, -1)
			if filepath.Ext(path) == ".yaml" {
				blocks = [][]int{{0, 0, 0, len(content)}}
			}
			for _, block := range blocks {
				// The padding makes an error's line that of the page.
				text := strings.Repeat("\n", strings.Count(string(content[:block[2]]), "\n")) + string(content[block[2]:block[3]])
				switch {
				case wholeFile.MatchString(text):
					checkFile(t, path, text)
				case ruleList.MatchString(text):
					checkRules(t, path, text)
				default:
					continue
				}
				samples++
			}
		}
	}
	require.GreaterOrEqual(t, samples, 2)
}

func checkFile(t *testing.T, path, text string) {
	t.Helper()
	in, err := config.Read(path, strings.NewReader(text), func(string) string { return config.Unset })
	require.NoError(t, err)
	for name, content := range in.Files {
		if content == "" {
			in.Files[name] = anyDocument
		}
	}
	parsed, err := config.Parse(in)
	require.NoError(t, err)
	world := config.NewWorld(parsed.Docs()...)
	for _, detail := range parsed.Errors(world.Validate(world.Refs()...)) {
		if filepath.Ext(path) == ".yaml" || !elsewhere.MatchString(detail.Message) {
			t.Error(config.Describe(detail))
		}
	}
}

func checkRules(t *testing.T, path, text string) {
	t.Helper()
	var sample struct {
		Rules []policy.Rule `json:"rules"`
	}
	var into any = &sample.Rules
	if strings.Contains(text, "\nrules:") {
		into = &sample
	}
	text = regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(text, config.Unset)
	require.NoError(t, config.Unmarshal(path, text, into))
	_, err := policy.Compile(sample.Rules)
	require.NoError(t, err, path)
}
