package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkRepeats refuses two values for a flag that holds one, since the first
// would be dropped in silence, and an empty owner, which would pass for none. args is the whole command line.
func checkRepeats(command *cobra.Command, args []string) error {
	if command.DisableFlagParsing {
		// This is cobra's own command for completions.
		return nil
	}
	_, args, _ = command.Root().Find(args)
	given := map[string]string{}
	return command.Flags().ParseAll(args, func(flag *pflag.Flag, value string) error {
		if _, isList := flag.Value.(pflag.SliceValue); isList || flag.Value.Type() == "regex" {
			return nil
		}
		if flag.Name == "owner" && value == "" {
			return errors.New("--owner is empty: name the user, or drop the flag")
		}
		if first, repeated := given[flag.Name]; repeated && first != value {
			return fmt.Errorf("--%s takes one value, and was given two: keep one", flag.Name)
		}
		given[flag.Name] = value
		return nil
	})
}
