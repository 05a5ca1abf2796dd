package builtin_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
	"github.com/holdpoint/holdpoint/policy"
)

func open(t *testing.T, spec builtin.Spec) source.Source {
	src, err := builtin.Open(spec, nil, nil)
	require.NoError(t, err)
	return src
}

func TestToolsHaveTheTiersOfTheTable(t *testing.T) {
	t.Parallel()
	tiers := map[policy.Tier][]string{}
	for _, spec := range []builtin.Spec{{Kind: builtin.Files, Root: t.TempDir()}, {Kind: builtin.Memory}, {Kind: builtin.HTTPClient}, {Kind: builtin.CodeRunner}} {
		tools, err := open(t, spec).Tools(t.Context())
		require.NoError(t, err)
		for _, tool := range tools {
			_, err := policy.CompileSchema(tool.InputSchema)
			require.NoError(t, err)
			tier := policy.TierOf(string(spec.Kind), tool.Name, tool.Behaviour, false)
			tiers[tier] = append(tiers[tier], tool.Name)
		}
	}
	require.Equal(t, map[policy.Tier][]string{
		policy.TierRead: strings.Fields("ls read stat exists recall"),
		policy.TierAct:  strings.Fields("write append mkdir cp mv rm rmdir store forget request run"),
	}, tiers)
}

func TestFiles(t *testing.T) {
	t.Parallel()
	src := open(t, builtin.Spec{Kind: builtin.Files, Root: t.TempDir()})
	for _, step := range [][3]string{
		{"write", `{"path":"a/one.txt","content":"hello"}`, "Done"},
		{"write", `{"path":"a/one.txt"}`, "either content or base64"},
		{"append", `{"path":"a/one.txt","base64":"IQ=="}`, "Done"},
		{"read", `{"path":"a/one.txt"}`, `"hello!"`},
		{"read", `{"path":"a/one.txt","offset":1,"length":2}`, `"el"`},
		{"read", `{"path":"a"}`, "not a regular file"},
		{"cp", `{"path":"a/one.txt","to":"a/one.txt"}`, "file exists"},
		{"cp", `{"path":"a/one.txt","to":"two.txt"}`, "Done"},
		{"mv", `{"path":"two.txt","to":"a/one.txt"}`, "already exists"},
		{"mkdir", `{"path":"b/c"}`, "Done"},
		{"mv", `{"path":"two.txt","to":"b/two.txt"}`, "Done"},
		{"stat", `{"path":"b/two.txt"}`, `"type":"file","size":6`},
		{"ls", `{}`, `{"name":"b","type":"directory"`},
		{"rm", `{"path":"b/c"}`, "Use rmdir"},
		{"rm", `{"path":"a/one.txt"}`, "Done"},
		{"rmdir", `{"path":"b"}`, "not empty"},
		{"rmdir", `{"path":".","recursive":true}`, "below the root"},
		{"rmdir", `{"path":"b","recursive":true}`, "Done"},
		{"exists", `{"path":"b"}`, `{"exists":false}`},
		{"exists", `{"path":"a"}`, `{"exists":true}`},
	} {
		require.Contains(t, string(sourcetest.MustCall(t, src, step[0], step[1]).JSON), step[2], step)
	}
}

func TestFilesStayInsideTheRoot(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	root, outside := filepath.Join(parent, "root"), filepath.Join(parent, "outside.txt")
	require.NoError(t, os.Mkdir(root, 0o700))
	require.NoError(t, os.WriteFile(outside, []byte("kept"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(root, "inside"), nil, 0o600))
	require.NoError(t, os.Symlink(parent, filepath.Join(root, "up")))
	src := open(t, builtin.Spec{Kind: builtin.Files, Root: root})

	for _, path := range []string{"../outside.txt", outside, "up/outside.txt"} {
		for tool, arguments := range map[string]string{
			"read": `{"path":"P"}`, "stat": `{"path":"P"}`, "exists": `{"path":"P"}`, "rm": `{"path":"P"}`,
			"write": `{"path":"P","content":"x"}`, "cp": `{"path":"P","to":"copy"}`, "mv": `{"path":"inside","to":"P"}`,
		} {
			result := sourcetest.MustCall(t, src, tool, strings.Replace(arguments, "P", path, 1))
			require.True(t, result.IsError, "%s %s", tool, path)
			require.NotContains(t, string(result.JSON), parent)
		}
	}
	content, err := os.ReadFile(outside)
	require.NoError(t, err)
	require.Equal(t, "kept", string(content))
}

func TestHTTPClientReachesOnlyListedPrivateAddresses(t *testing.T) {
	t.Parallel()
	unlisted := sourcetest.NewAPI(t, nil)
	listed := sourcetest.NewAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.Redirect(w, r, unlisted.URL, http.StatusFound)
			return
		}
		_, _ = w.Write([]byte(`{"id":9007199254740993}`))
	})
	src := open(t, builtin.Spec{Kind: builtin.HTTPClient, AllowPrivate: []string{strings.TrimPrefix(listed.URL, "http://")}})

	result := sourcetest.MustCall(t, src, "request", `{"method":"POST","url":"`+listed.URL+`","body":{"price":10.10}}`)
	require.Contains(t, string(result.JSON), `"body":{"id":9007199254740993}`)
	require.Equal(t, `{"price":10.10}`, listed.Last(t).Content)
	require.Contains(t, string(sourcetest.MustCall(t, src, "request", `{"url":"`+listed.URL+`"}`).JSON), `"status":302`)

	for _, arguments := range []string{`{"url":"` + unlisted.URL + `"}`, `{"url":"` + listed.URL + `","headers":{"Host":"other"}}`} {
		_, err := sourcetest.Call(t, src, "request", arguments)
		require.ErrorIs(t, err, source.ErrNotSent)
	}
	require.Empty(t, unlisted.Requests())
}
