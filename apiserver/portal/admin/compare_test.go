package admin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

// listed reads rules as words, each a one-letter name and then the message of its denial.
func listed(words string) (rules []policy.Rule) {
	for word := range strings.FieldsSeq(words) {
		rules = append(rules, policy.Rule{Name: word[:1], Actions: []policy.Action{{Deny: word}}})
	}
	return rules
}

func TestMergeKeepsBothSides(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mine, theirs, want string
		clashes            int
	}{
		"both add":                    {"x a b c", "a y b c", "x a y b c", 0},
		"each removes one":            {"b c", "a b", "b", 0},
		"each changes one":            {"a1 b c", "a b2 c", "a1 b2 c", 0},
		"they reorder":                {"a b1 c x", "c a b", "c x a b1", 0},
		"I reorder":                   {"c b a", "a2 b y c", "c b y a2", 0},
		"the same change":             {"a1 b", "a1 b", "a1 b", 0},
		"both change one":             {"a1 b c", "a2 b c", "a1 b c", 1},
		"they remove what I change":   {"a1 b c", "b c", "a1 b c", 1},
		"I remove what they change":   {"b c", "a2 b c", "b c", 1},
		"both reorder, and not alike": {"b a c", "a c b", "b a c", 1},
	} {
		merged, clashes := merge(setOf(listed("a b c")), setOf(listed(c.mine)), setOf(listed(c.theirs)))
		require.Equal(t, listed(c.want), merged, name)
		require.Len(t, clashes, c.clashes, name)
	}
}
