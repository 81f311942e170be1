"""The build tools of Java, Kotlin and Scala."""
