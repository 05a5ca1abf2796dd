package secret

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func box(t *testing.T, fill byte) *Box {
	t.Helper()
	b, err := NewBox(bytes.Repeat([]byte{fill}, KeySize))
	require.NoError(t, err)
	return b
}

func TestSealedDataOpensOnlyInItsPlaceUnderItsKey(t *testing.T) {
	sealed := box(t, 1).Seal("row 1", []byte("4242 4242"))
	require.NotContains(t, string(sealed), "4242")

	data, err := box(t, 1).Open("row 1", sealed)
	require.NoError(t, err)
	require.Equal(t, "4242 4242", string(data))

	_, err = box(t, 1).Open("row 2", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
	_, err = box(t, 2).Open("row 1", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
}

func TestDigestIsKeyedAndKeepsPartsApart(t *testing.T) {
	digest := box(t, 1).Digest([]byte("ab"), []byte("c"))
	require.Equal(t, digest, box(t, 1).Digest([]byte("ab"), []byte("c")))
	require.NotEqual(t, digest, box(t, 1).Digest([]byte("a"), []byte("bc")))
	require.NotEqual(t, digest, box(t, 2).Digest([]byte("ab"), []byte("c")))
}
