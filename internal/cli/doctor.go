package cli

import "github.com/spf13/cobra"

func (a *app) doctor() *cobra.Command { return &cobra.Command{Use: "doctor", Hidden: true} }
