<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- The root pom inherits from this one. The other way round, the versions that the root pom manages, such as JUnit's,
       would reach every project that imports the BOM. -->
  <groupId>dev.lapse</groupId>
  <artifactId>lapse-bom</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>

  <name>Lapse BOM</name>
  <description>Keeps all of Lapse's libraries at one version.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-guava</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-jcache</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-kernel-clock</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <!-- The plugins that also run on this module. Importing a BOM does not import its plugins. -->
  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
