package main

import (
	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/agora"
)

// issueFlags adds the flags that issuing any token takes.
func issueFlags(flags *pflag.FlagSet, params *agora.CredentialIssueParams) {
	flags.IntVar(&params.ExpiresInSeconds, "expires-seconds", 0, "stop working after `N` seconds, from 60 to a year (default never)")
	flags.StringVar((*string)(&params.Label), "label", "", "`TEXT` to recognise the token by")
}

// overlapFlag adds the flag that rotating any token takes.
func overlapFlag(flags *pflag.FlagSet, params *agora.CredentialRotateParams) {
	params.OverlapSeconds = flags.Int("overlap-seconds", agora.DefaultOverlapSeconds, "let the old token work for `N` more seconds")
}
