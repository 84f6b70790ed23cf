<?xml version="1.0" encoding="UTF-8"?>
<!-- Standard output is for a command's data alone. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <!-- A message may quote a name that someone else has chosen, which must not steer the terminal. It may also quote the
           path of a lease, which holds its secret id: Tomcat does so for a request that fails. -->
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %replace(%replace(%msg){'[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]', '?'}%n%ex){'(/v1/locks/|/leases/)\S+', '$1***'}%nopex</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
