<!-- Names the jars that SpringPeer.java runs on. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>troupe</groupId>
  <artifactId>spring-peer</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <spring-kafka.version>4.0.0</spring-kafka.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka</artifactId>
      <version>${spring-kafka.version}</version>
    </dependency>
    <!-- A sink for the test with Kafka Connect, whose runtime comes with the broker. -->
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-file</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
