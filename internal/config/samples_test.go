package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
)

var (
	yamlBlock  = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```")
	wholeFile  = regexp.MustCompile(`(?m)^(workspace|users|agents|sources|servers|workflows):`)
	ruleList   = regexp.MustCompile(`(?m)^rules:`)
	actionList = regexp.MustCompile(`^\n*- \w+:`)

	// elsewhere is the one error that a sample may have, because it shows part of a file.
	elsewhere = regexp.MustCompile(`^there is no (user|agent|source|server) `)
)

const (
	anyDocument = "{openapi: 3.1.0, paths: {/a: {get: {}}}}"
	anySource   = "sources:\n- name: any\n  mcp: {command: [serve]}"
)

// TestSamples gives every piece of YAML in the README, the docs and the examples to the validator and the schema.
func TestSamples(t *testing.T) {
	t.Parallel()
	fits := schemaCheck(t)
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*/*.md", "examples/*.yaml", "examples/*/*.yaml", "service/demo/*.yaml"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			for _, text := range samplesIn(t, path) {
				switch {
				case wholeFile.MatchString(text):
					checkFile(t, path, text)
				case ruleList.MatchString(text):
					text = anySource + indent(text, "  ")
					checkFile(t, path, text)
				case actionList.MatchString(text):
					text = anySource + "\n  rules:\n  - actions:" + indent(text, "    ")
					checkFile(t, path, text)
				case filepath.Base(path) == "policy-testing.md":
					continue // Its cases are run by the tests of holdpoint policy test.
				default:
					t.Fatalf("%s has YAML that nothing checks:\n%s", path, strings.TrimSpace(text))
				}
				require.NoError(t, fits(text), path)
			}
		}
	}
}

// samplesIn returns a YAML file, or a page's blocks, each padded so that an error's line is that of the page.
func samplesIn(t *testing.T, path string) (samples []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	page := string(content)
	if filepath.Ext(path) == ".yaml" {
		return []string{page}
	}
	for _, block := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
		samples = append(samples, strings.Repeat("\n", strings.Count(page[:block[2]], "\n"))+page[block[2]:block[3]])
	}
	return samples
}

func indent(text, by string) string { return strings.ReplaceAll(text, "\n", "\n"+by) }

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

func TestValidatingAnExampleWarnsOfNothingThatItCannotKnow(t *testing.T) {
	t.Parallel()
	in, err := config.ReadFile("../../examples/shop.yaml", func(string) string { return config.Unset })
	require.NoError(t, err)
	_, warnings, err := config.Validate(in)
	require.NoError(t, err)
	for _, warning := range warnings {
		require.NotRegexp(t, "nobody can decide|could be guessed", warning.Message)
	}
}
