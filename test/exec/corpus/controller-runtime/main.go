// Small controllers, each with one fault and a fixed twin. ../cases.ts lists them.
package main

import (
	"fmt"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

var cases = map[string]func(mgr ctrl.Manager, fixed bool) error{
	"intermediate-state": intermediateState,
	"stale-state":        staleState,
	"unobserved-state":   unobservedState,
	"duplicate-child":    duplicateChild,
	"swallowed-conflict": swallowedConflict,
	"swallowed-error":    swallowedError,
	"unwatched-child":    unwatchedChild,
	"status-timestamp":   statusTimestamp,
	"hot-requeue":        hotRequeue,
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	ctrl.SetLogger(zap.New())
	if len(os.Args) == 2 && os.Args[1] == "client-go" {
		useClientGo(ctrl.GetConfigOrDie())
		return
	}
	if len(os.Args) != 3 || cases[os.Args[1]] == nil || (os.Args[2] != "faulty" && os.Args[2] != "fixed") {
		must(fmt.Errorf("usage: %s NAME faulty|fixed", os.Args[0]))
	}
	name, fixed := os.Args[1], os.Args[2] == "fixed"
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:                  newScheme(),
		LeaderElection:          name == "unwatched-child",
		LeaderElectionID:        "corpus.example.com",
		LeaderElectionNamespace: "default",
	})
	must(err)
	must(cases[name](mgr, fixed))
	must(mgr.Start(ctrl.SetupSignalHandler()))
}
