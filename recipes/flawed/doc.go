// Package flawed holds recipes with one mistake each, of the kind that tutorials and
// real libraries make. They measure whether the harness can see: nothing in them
// forces the failure. Do not use them for anything else.
package flawed
