// Package panel puts the UI of package dashboard into DSH's web app. The page
// holds no token: its REST calls go through [Relay].
package panel

import (
	_ "embed"
	"net/http"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/dashboard"
)

const filesPath = "/dsh-agora/panel"

var (
	//go:embed js/launcher.js
	launcher string
	//go:embed js/host.js
	host []byte
)

// Launcher returns the button in DSH's sidebar that opens the panel.
func Launcher() bridge.Panel {
	return bridge.Panel{Slot: bridge.SlotSidebarFooter, ID: "agora", Label: "Agora", Script: launcher + "definePanel(agoraLauncher)"}
}

// Files returns the route of what the open panel loads. None of it is data. It
// leaves out the dashboard's own page, so nobody types a password at DSH's address.
func Files() bridge.Route {
	mux, assets := http.NewServeMux(), dashboard.Handler()
	mux.HandleFunc("GET "+filesPath+"/host.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "no-cache")
		_, _ = w.Write(host) // a peer that has gone needs no answer
	})
	mux.Handle("GET "+filesPath+dashboard.Path+"assets/", http.StripPrefix(filesPath, assets))
	mux.HandleFunc("GET "+filesPath+dashboard.Path+"assets/{$}", http.NotFound)
	return bridge.Route{Path: filesPath, Handler: mux}
}
