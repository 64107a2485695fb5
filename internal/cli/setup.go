package cli

import "github.com/spf13/cobra"

func (a *app) setup() *cobra.Command { return &cobra.Command{Use: "setup", Hidden: true} }
