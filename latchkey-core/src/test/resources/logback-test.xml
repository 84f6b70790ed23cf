<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- Every level, so that tests can show that none of them carries a password. -->
  <logger name="dev.latchkey" level="TRACE"/>

  <root level="INFO">
    <appender-ref ref="console"/>
  </root>
</configuration>
