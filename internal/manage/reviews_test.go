package manage_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWarningsFollowAChangeToSomethingElseOnAnotherReplica(t *testing.T) {
	f := setUp(t)
	warnings := func() string {
		details, err := f.Warnings(f.ctx(), f.admin, mainServer)
		require.NoError(t, err)
		return fmt.Sprint(details)
	}
	const undecidable = "nobody can decide this hold"
	require.NotContains(t, warnings(), undecidable)
	_, err := f.Warnings(f.ctx(), f.other, mainServer)
	require.Error(t, err)

	second := *f
	second.start()
	second.mustApply(`users: [{email: member@example.com, groups: []}]`)
	require.Contains(t, warnings(), undecidable)
	second.mustApply(`users: [{email: member@example.com, groups: [finance]}]`)
	require.NotContains(t, warnings(), undecidable)
}
