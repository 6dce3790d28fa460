// Package e2e tests package bridge on a real DSH, and in Chromium.
package e2e
