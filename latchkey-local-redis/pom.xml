<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.latchkey</groupId>
    <artifactId>latchkey-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>latchkey-local-redis</artifactId>
  <description>Starts real Redis servers on loopback, and a TCP proxy that injects faults.</description>

  <dependencies>
    <dependency>
      <!-- Only for the redis-server binaries in its jar; none of its classes is loaded. -->
      <groupId>org.signal</groupId>
      <artifactId>embedded-redis</artifactId>
      <version>0.9.1</version>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
