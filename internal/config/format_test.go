package config_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func TestAnyTextSurvivesExport(t *testing.T) {
	t.Parallel()
	awkward := rapid.SampledFrom(strings.Split("\n|\n\n| |\t|\r|#|: |- |!|*|&|<<|~|null|yes|007|1e999|0x1F|1.0|'|\"|\\|---|[|{|,|?|\u2028|\u0085|\uFEFF|2027-01-04|a", "|"))
	texts := rapid.Map(rapid.SliceOfN(rapid.OneOf(awkward, awkward, rapid.StringN(0, 2, -1)), 1, 5), func(parts []string) string {
		return strings.Join(parts, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		value, err := json.Marshal([]any{text, map[string]string{text: text}})
		require.NoError(t, err)
		file := config.File{Servers: []*config.Server{{Name: text, Groups: []string{text}, Rules: []policy.Rule{
			{Name: text, Actions: []policy.Action{{Set: map[string]jsontext.Value{text: value}}}},
		}}}}
		require.Equal(t, file, parse(t, config.YAML(file)).File)
	})
}
