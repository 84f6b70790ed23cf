<?xml version="1.0" encoding="UTF-8"?>
<!-- Standard output is for a command's data alone. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <!-- The path of a lease holds its secret id, and Tomcat quotes the path of a request that fails. -->
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %replace(%msg%n%ex){'(/v1/locks/|/leases/)\S+', '$1***'}%nopex</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
