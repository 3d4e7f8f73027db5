<?xml version="1.0" encoding="UTF-8"?>
<!-- Lists the jars that Library.java runs on. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>cenotaph</groupId>
  <artifactId>spring</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.springframework.data</groupId>
      <artifactId>spring-data-cassandra</artifactId>
      <version>4.5.4</version>
    </dependency>
  </dependencies>
</project>
