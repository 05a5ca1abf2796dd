package secret

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSealedDataOpensOnlyInItsPlaceInItsBox(t *testing.T) {
	box := NewBox()
	sealed := box.Seal("row 1", []byte("4242 4242"))
	require.NotContains(t, string(sealed), "4242")

	data, err := box.Open("row 1", sealed)
	require.NoError(t, err)
	require.Equal(t, "4242 4242", string(data))

	_, err = box.Open("row 2", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
	_, err = NewBox().Open("row 1", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
}

func TestDigestIsKeyedAndKeepsPartsApart(t *testing.T) {
	box := NewBox()
	digest := box.Digest([]byte("ab"), []byte("c"))
	require.Equal(t, digest, box.Digest([]byte("ab"), []byte("c")))
	require.NotEqual(t, digest, box.Digest([]byte("a"), []byte("bc")))
	require.NotEqual(t, digest, NewBox().Digest([]byte("ab"), []byte("c")))
}

func TestRotatedBoxReadsTheOldAndSealsBeyondIt(t *testing.T) {
	old, key := NewBox(), NewKey()
	rotated, err := old.Rotated()
	require.NoError(t, err)
	wrapped, err := rotated.Wrap(key)
	require.NoError(t, err)
	_, err = Unwrap(NewKey(), wrapped)
	require.ErrorIs(t, err, ErrUnreadable)
	rotated, err = Unwrap(key, wrapped)
	require.NoError(t, err)

	data, err := rotated.Open("row", old.Seal("row", []byte("before")))
	require.NoError(t, err)
	require.Equal(t, "before", string(data))
	require.Equal(t, old.Digest(data), rotated.Digest(data))
	_, err = old.Open("row", rotated.Seal("row", []byte("after")))
	require.ErrorIs(t, err, ErrUnreadable)
}
