package admin

import (
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
)

// Schema is holdpoint schema.
type Schema struct{}

// Run prints the schema.
func (*Schema) Run(t *cli.Terminal) error {
	schema, err := config.Schema()
	if err != nil {
		return err
	}
	return t.JSON(schema)
}
