// Package product tests the plugin as a product with many users and its own workflows uses it.
package product
