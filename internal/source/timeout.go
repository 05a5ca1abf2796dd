package source

import (
	"fmt"
	"time"
)

// Timeout reads a source's timeout setting, which may be empty.
func Timeout(setting string, otherwise time.Duration) (time.Duration, error) {
	if setting == "" {
		return otherwise, nil
	}
	d, err := time.ParseDuration(setting)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("timeout: %q is not a length of time such as 30s or 5m", setting)
	}
	return d, nil
}
