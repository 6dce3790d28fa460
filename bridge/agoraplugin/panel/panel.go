// Package panel puts the UI of package dashboard into DSH's web app. The page
// holds no token: its REST calls go through [Relay].
package panel
